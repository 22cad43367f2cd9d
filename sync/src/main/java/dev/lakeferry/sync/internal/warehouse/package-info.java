/** Finds the tables of a warehouse, and gives each its target. */
@NullMarked
package dev.lakeferry.sync.internal.warehouse;

import org.jspecify.annotations.NullMarked;

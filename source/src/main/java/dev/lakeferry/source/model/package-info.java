/** The table and the plain values that describe a read of it. The engine, its callers and the internals all use them. */
@NullMarked
package dev.lakeferry.source.model;

import org.jspecify.annotations.NullMarked;

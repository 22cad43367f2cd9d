/** What a target records of its source, and what may be done to it. Nothing here runs Flink. */
@NullMarked
package dev.lakeferry.sync.internal.table;

import org.jspecify.annotations.NullMarked;

/** Turns a split into rows: which rows of each file are wanted, and then the rows. Plain classes, one thread at a time. */
@NullMarked
package dev.lakeferry.source.internal.rows;

import org.jspecify.annotations.NullMarked;

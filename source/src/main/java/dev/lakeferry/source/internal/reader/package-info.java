/** The Flink side of reading: a fetcher thread makes batches, and the task's thread emits their rows. */
@NullMarked
package dev.lakeferry.source.internal.reader;

import org.jspecify.annotations.NullMarked;

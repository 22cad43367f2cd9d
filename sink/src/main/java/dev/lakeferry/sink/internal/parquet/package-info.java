/** A Parquet encoder that works a page at a time, for the files that Paimon's writers make. */
@NullMarked
package dev.lakeferry.sink.internal.parquet;

import org.jspecify.annotations.NullMarked;

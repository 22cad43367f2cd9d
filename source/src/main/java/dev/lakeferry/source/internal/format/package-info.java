/** Reads one Parquet, ORC or Avro file as Flink rows, with each row's position. */
@NullMarked
package dev.lakeferry.source.internal.format;

import org.jspecify.annotations.NullMarked;

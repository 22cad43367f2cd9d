/** Flink rows seen as Iceberg structs and records, and the records' serializer. */
@NullMarked
package dev.lakeferry.source.internal.record;

import org.jspecify.annotations.NullMarked;

/** An Iceberg source for Flink. Start at {@link dev.lakeferry.source.IcebergSource#forTable}. */
@NullMarked
package dev.lakeferry.source;

import org.jspecify.annotations.NullMarked;

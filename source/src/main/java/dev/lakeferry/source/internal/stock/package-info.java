/** Reads the state of iceberg-flink's two sources. */
@NullMarked
package dev.lakeferry.source.internal.stock;

import org.jspecify.annotations.NullMarked;

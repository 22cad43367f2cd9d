/** Turning Flink's types and rows into Paimon's. */
@NullMarked
package dev.lakeferry.sink.internal.row;

import org.jspecify.annotations.NullMarked;

/** Reads the state of paimon-flink's sink. */
@NullMarked
package dev.lakeferry.sink.internal.stock;

import org.jspecify.annotations.NullMarked;

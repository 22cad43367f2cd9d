/** A Paimon sink for Flink. Start at {@code PaimonSink}. */
@NullMarked
package dev.lakeferry.sink;

import org.jspecify.annotations.NullMarked;

/** The operators and Sink V2 parts around the plain classes. */
@NullMarked
package dev.lakeferry.sink.internal.flink;

import org.jspecify.annotations.NullMarked;

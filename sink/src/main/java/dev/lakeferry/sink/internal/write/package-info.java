/** Routing rows to buckets and writing their files. Nothing here knows of Flink's threads. */
@NullMarked
package dev.lakeferry.sink.internal.write;

import org.jspecify.annotations.NullMarked;

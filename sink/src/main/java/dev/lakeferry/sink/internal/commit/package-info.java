/** Turning written files into snapshots exactly once. Nothing here knows of Flink's threads. */
@NullMarked
package dev.lakeferry.sink.internal.commit;

import org.jspecify.annotations.NullMarked;

/** What the sink does after a commit: marking partitions done, reporting their statistics, and tagging savepoints. */
@NullMarked
package dev.lakeferry.sink.internal.after;

import org.jspecify.annotations.NullMarked;

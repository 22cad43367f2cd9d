/** Small helpers over Paimon's snapshots, buckets and private fields, for the engine and the committer. */
@NullMarked
package dev.lakeferry.sink.internal.paimon;

import org.jspecify.annotations.NullMarked;

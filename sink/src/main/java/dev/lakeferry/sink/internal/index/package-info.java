/** The index of a table with cross-partition upsert, which knows the partition and bucket of every key. */
@NullMarked
package dev.lakeferry.sink.internal.index;

import org.jspecify.annotations.NullMarked;

/** Turns snapshots into splits. These are plain classes, each used by one thread at a time. */
@NullMarked
package dev.lakeferry.source.internal.plan;

import org.jspecify.annotations.NullMarked;

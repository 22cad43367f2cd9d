/** The JobManager's side of a sync: which step each table takes next, and its splits. */
@NullMarked
package dev.lakeferry.sync.internal.plan;

import org.jspecify.annotations.NullMarked;

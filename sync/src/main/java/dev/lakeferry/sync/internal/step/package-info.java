/** What the planner and the tasks of a sync tell each other. None of it is stored. */
@NullMarked
package dev.lakeferry.sync.internal.step;

import org.jspecify.annotations.NullMarked;

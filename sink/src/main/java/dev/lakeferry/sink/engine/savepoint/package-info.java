/** The sink's saved state, for the savepoint tools and for sync. It stands apart as it builds on the sink's commits. */
@NullMarked
package dev.lakeferry.sink.engine.savepoint;

import org.jspecify.annotations.NullMarked;

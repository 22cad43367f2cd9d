/** What the sink keeps in checkpoints, and its stored form. */
@NullMarked
package dev.lakeferry.sink.internal.state;

import org.jspecify.annotations.NullMarked;

/** Helpers that the source and the sink share. Nothing here is supported for outside use. */
@NullMarked
package dev.lakeferry.common;

import org.jspecify.annotations.NullMarked;

/** The buffer in which a keyed bucket's rows are sorted before they are written. */
@NullMarked
package dev.lakeferry.sink.internal.sort;

import org.jspecify.annotations.NullMarked;

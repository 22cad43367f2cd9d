/** Reads the condition of {@code --where}. */
@NullMarked
package dev.lakeferry.sync.internal.where;

import org.jspecify.annotations.NullMarked;

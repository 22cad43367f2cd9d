/** Reads the condition of {@code --where}. */
@NullMarked
package dev.lakeferry.app.where;

import org.jspecify.annotations.NullMarked;

/** The commands, their flags, and what they print. */
@NullMarked
package dev.lakeferry.app.cli;

import org.jspecify.annotations.NullMarked;

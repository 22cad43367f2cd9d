/** The table that the demo mirrors. */
@NullMarked
package dev.lakeferry.app.demo;

import org.jspecify.annotations.NullMarked;

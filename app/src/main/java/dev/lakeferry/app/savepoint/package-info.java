/** Reads and rewrites savepoints offline, without loading any class that they name. */
@NullMarked
package dev.lakeferry.app.savepoint;

import org.jspecify.annotations.NullMarked;

/** What the sink may do to rows and files before a commit: merging them, and clustering. */
@NullMarked
package dev.lakeferry.sink.internal.before;

import org.jspecify.annotations.NullMarked;

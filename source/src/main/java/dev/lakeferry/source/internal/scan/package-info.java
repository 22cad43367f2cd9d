/** How {@code IcebergSource} follows a table: where it starts, and which step it plans next. */
@NullMarked
package dev.lakeferry.source.internal.scan;

import org.jspecify.annotations.NullMarked;

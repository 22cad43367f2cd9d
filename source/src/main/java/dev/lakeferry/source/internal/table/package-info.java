/** Finding and loading Iceberg tables. */
@NullMarked
package dev.lakeferry.source.internal.table;

import org.jspecify.annotations.NullMarked;

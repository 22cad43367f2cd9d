/** The catalog and the connector {@code lakeferry-iceberg}. */
@NullMarked
package dev.lakeferry.sql.internal.iceberg;

import org.jspecify.annotations.NullMarked;

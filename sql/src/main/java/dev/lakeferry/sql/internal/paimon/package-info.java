/** The catalog and the connector {@code lakeferry-paimon}. */
@NullMarked
package dev.lakeferry.sql.internal.paimon;

import org.jspecify.annotations.NullMarked;

/** What the two SQL connectors share. */
@NullMarked
package dev.lakeferry.sql.internal.table;

import org.jspecify.annotations.NullMarked;

/** What makes a Paimon table the mirror of an Iceberg table: its definition, its columns and its position. */
@NullMarked
package dev.lakeferry.app.mirror;

import org.jspecify.annotations.NullMarked;

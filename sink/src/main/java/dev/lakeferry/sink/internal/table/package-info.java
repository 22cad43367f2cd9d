/** Opening Paimon tables, and deciding whether the sink can write them. */
@NullMarked
package dev.lakeferry.sink.internal.table;

import org.jspecify.annotations.NullMarked;

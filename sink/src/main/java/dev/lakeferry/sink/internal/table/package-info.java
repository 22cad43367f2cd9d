/** Only what the deprecated {@code PaimonTable.access()} returns. */
@NullMarked
package dev.lakeferry.sink.internal.table;

import org.jspecify.annotations.NullMarked;

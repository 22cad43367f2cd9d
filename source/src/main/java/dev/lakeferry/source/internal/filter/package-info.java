/** What a filter means for a row, and what statistics can tell of that. */
@NullMarked
package dev.lakeferry.source.internal.filter;

import org.jspecify.annotations.NullMarked;

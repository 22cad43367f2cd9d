/** The units of work that the enumerator hands to readers, and their stored form. */
@NullMarked
package dev.lakeferry.source.internal.split;

import org.jspecify.annotations.NullMarked;

/** Hands splits to readers, wave by wave. Everything here runs on the coordinator's thread, unless it says so. */
@NullMarked
package dev.lakeferry.source.internal.enumerator;

import org.jspecify.annotations.NullMarked;

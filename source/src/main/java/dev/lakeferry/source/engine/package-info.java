/**
 * What plans a step and reads a split, for {@code IcebergSource} and for sync. It is shared between modules, and not
 * promised to users.
 */
@NullMarked
package dev.lakeferry.source.engine;

import org.jspecify.annotations.NullMarked;

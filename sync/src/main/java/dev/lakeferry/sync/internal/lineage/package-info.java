/** Files that remember their source, for targets with no buckets: their names, and how a change is planned, written and committed by them. */
@NullMarked
package dev.lakeferry.sync.internal.lineage;

import org.jspecify.annotations.NullMarked;

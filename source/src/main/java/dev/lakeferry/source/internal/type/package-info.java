/** How Iceberg's types and values map to Flink's. */
@NullMarked
package dev.lakeferry.source.internal.type;

import org.jspecify.annotations.NullMarked;

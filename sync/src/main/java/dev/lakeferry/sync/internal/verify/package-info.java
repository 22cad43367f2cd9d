/** The job that compares a target with the Iceberg snapshot that it records. */
@NullMarked
package dev.lakeferry.sync.internal.verify;

import org.jspecify.annotations.NullMarked;

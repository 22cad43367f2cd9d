/** Keeps a Paimon table equal to an Iceberg table. Start at {@link dev.lakeferry.sync.TableSync}. */
@NullMarked
package dev.lakeferry.sync;

import org.jspecify.annotations.NullMarked;

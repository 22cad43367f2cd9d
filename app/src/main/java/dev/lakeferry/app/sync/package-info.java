/** The job that keeps a Paimon table equal to an Iceberg table. It keeps no Flink state: after any failure it goes on from the position in the target. */
@NullMarked
package dev.lakeferry.app.sync;

import org.jspecify.annotations.NullMarked;

/** Serves the metrics of a job in this process to Prometheus. */
@NullMarked
package dev.lakeferry.app.metrics;

import org.jspecify.annotations.NullMarked;

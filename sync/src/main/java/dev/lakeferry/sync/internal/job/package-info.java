/** The Flink job that moves a target forward, one step at a time. */
@NullMarked
package dev.lakeferry.sync.internal.job;

import org.jspecify.annotations.NullMarked;

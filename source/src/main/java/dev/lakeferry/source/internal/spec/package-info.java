/** What a job asked the source to read, fixed when the job is built. */
@NullMarked
package dev.lakeferry.source.internal.spec;

import org.jspecify.annotations.NullMarked;

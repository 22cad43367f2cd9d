/** Opens Paimon tables, and routes, writes and commits rows. The sink's operators and sync call it; users do not. */
@NullMarked
package dev.lakeferry.sink.engine;

import org.jspecify.annotations.NullMarked;

/** Builds the SQL jar, whose libraries have other package names, and lets plug-ins work with those. */
@NullMarked
package dev.lakeferry.sql.internal.jar;

import org.jspecify.annotations.NullMarked;

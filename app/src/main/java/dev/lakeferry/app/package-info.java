/** The command line. No class in this module is supported for outside use: its flags and exit codes are. */
@NullMarked
package dev.lakeferry.app;

import org.jspecify.annotations.NullMarked;

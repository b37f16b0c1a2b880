/** Calls the restriction methods of a splittable DoFn. Knows only Beam. */
package dev.millrace.internal.splittable;

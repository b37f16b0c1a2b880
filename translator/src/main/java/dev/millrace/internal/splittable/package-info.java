/** The splittable DoFns that the planner adds, and the parameters of restriction methods. */
package dev.millrace.internal.splittable;

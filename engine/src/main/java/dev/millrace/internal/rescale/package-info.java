/**
 * This package deals a stage's rows and frames out to another number of tasks. It knows what every
 * table holds, and so must follow each change to one. It touches no client and runs no operator.
 */
package dev.millrace.internal.rescale;

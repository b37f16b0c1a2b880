/** The runner, its options and its result: what a pipeline's own code may refer to. */
package dev.millrace;

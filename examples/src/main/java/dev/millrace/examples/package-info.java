/**
 * The command behind {@code examples/run}. Each example has a package of its own below this one.
 */
package dev.millrace.examples;

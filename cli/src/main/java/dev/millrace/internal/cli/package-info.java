/**
 * The command behind {@code bin/millrace}, with one class for each subcommand. It works from what
 * the cluster holds, and never loads the user's code.
 */
package dev.millrace.internal.cli;

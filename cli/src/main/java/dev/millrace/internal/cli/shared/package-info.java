/**
 * What all subcommands share: picocli mixins for their options, questions and output, and the
 * handling of failures. This package knows no subcommand.
 */
package dev.millrace.internal.cli.shared;

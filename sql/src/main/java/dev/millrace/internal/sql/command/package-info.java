/**
 * {@code bin/millrace sql}: reads a file of statements, and runs them as one application. It may
 * use the runner's public API, and what the commands share.
 */
package dev.millrace.internal.sql.command;

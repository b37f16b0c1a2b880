/**
 * This package takes snapshots, restores them, and replays input. It works from the manifest alone,
 * with no class of the user's. It reaches the cluster only through {@link
 * dev.millrace.internal.rewrite.Brokers}, and files only through Beam's {@code FileSystems}.
 */
package dev.millrace.internal.snapshot;

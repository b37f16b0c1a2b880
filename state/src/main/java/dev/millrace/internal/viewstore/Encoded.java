package dev.millrace.internal.viewstore;

/** An entry of a map, as bytes. */
public record Encoded(byte[] key, byte[] value) {}

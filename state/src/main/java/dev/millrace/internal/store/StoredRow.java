package dev.millrace.internal.store;

/** A row's key and value. Neither array may be changed. */
public record StoredRow(byte[] key, byte[] value) {}

/** Unsynchronized buffers, and the few encodings that every stored format is built from. */
package dev.millrace.internal.bytes;

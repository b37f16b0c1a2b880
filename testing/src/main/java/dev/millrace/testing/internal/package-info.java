/** The test kit's machinery. Nothing here is for users. */
package dev.millrace.testing.internal;

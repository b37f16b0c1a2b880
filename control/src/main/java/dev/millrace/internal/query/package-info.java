/**
 * This package takes a query on keyed state to the instance that owns the key, and turns keys and
 * answers into text. It may read the host and the tasks' progress, and changes neither.
 */
package dev.millrace.internal.query;

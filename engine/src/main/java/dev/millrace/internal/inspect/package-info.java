/**
 * This package reads what a keyed step has stored for one key, in order to answer a query. It
 * changes no row.
 */
package dev.millrace.internal.inspect;

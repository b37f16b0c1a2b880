/** Nothing below this package is public API. It may change in any release. */
package dev.millrace.internal;

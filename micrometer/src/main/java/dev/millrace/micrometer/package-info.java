/** This package binds an instance's metrics to Micrometer. It uses only Millrace's public API. */
package dev.millrace.micrometer;

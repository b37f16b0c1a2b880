/**
 * The records of the view topic, and an instance's copy of it. Works on bytes: it knows neither
 * coders nor windows.
 */
package dev.millrace.internal.viewstore;

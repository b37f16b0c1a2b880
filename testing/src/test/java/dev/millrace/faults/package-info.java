/**
 * The fault harness, the hard loads and the limits: real processes on a real broker, checked from
 * outside through their topics.
 */
package dev.millrace.faults;

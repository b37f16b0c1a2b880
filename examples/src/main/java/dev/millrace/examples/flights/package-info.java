/**
 * Flight delays by day and state. Start at {@link dev.millrace.examples.flights.FlightsPipeline};
 * the other classes read the files and print the report.
 */
package dev.millrace.examples.flights;

/** Reads CSV files as people and spreadsheets save them. Knows nothing of Beam or Kafka. */
package dev.millrace.examples.csv;

/** Makes Beam SQL's Kafka tables work on Kafka 4. Of the runner, it uses only the options. */
package dev.millrace.internal.sql;

/** What every example needs around its pipeline: a broker, topics, cleaning up and messages. */
package dev.millrace.examples.support;

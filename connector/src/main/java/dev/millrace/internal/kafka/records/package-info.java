/**
 * The path of each record through a native read or write: serializers, timestamps, watermarks and
 * bad records. It touches no client.
 */
package dev.millrace.internal.kafka.records;

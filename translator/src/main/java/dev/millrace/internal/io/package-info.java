/**
 * What the translator needs to know about reading and writing topics. The connector implements
 * these for KafkaIO; nothing here knows KafkaIO or any other part of the translator.
 */
package dev.millrace.internal.io;

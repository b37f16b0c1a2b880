/**
 * Works out how an application stands from its control topic, its group and its topics. This
 * package changes nothing on the cluster, and needs no running instance.
 */
package dev.millrace.internal.cli.inspect;

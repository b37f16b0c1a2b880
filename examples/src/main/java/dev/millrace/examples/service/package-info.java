/**
 * This package gives the Spring Boot service under {@code examples/service} a broker, a registry
 * and orders. The service runs from its own jar, in a process of its own.
 */
package dev.millrace.examples.service;

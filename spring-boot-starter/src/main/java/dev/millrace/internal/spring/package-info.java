/**
 * This package is the auto-configuration for Spring Boot 3.5 and 4. It turns properties into
 * options, and ties an instance to the context. It may use Spring and the connector.
 */
package dev.millrace.internal.spring;

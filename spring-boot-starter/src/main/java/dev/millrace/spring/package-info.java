/**
 * This package has what a Spring Boot application may ask the starter for, beside the bean of type
 * {@link dev.millrace.MillraceOptions} with which it builds its {@code Pipeline} bean.
 */
package dev.millrace.spring;

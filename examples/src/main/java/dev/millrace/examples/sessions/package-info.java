/** Sessions with late data. Start at {@link dev.millrace.examples.sessions.SessionsPipeline}. */
package dev.millrace.examples.sessions;

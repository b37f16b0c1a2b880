/** What a user's tests call: the test runner, the TopologyTestDriver kit and an embedded broker. */
package dev.millrace.testing;

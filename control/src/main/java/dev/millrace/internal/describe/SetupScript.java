package dev.millrace.internal.describe;

import dev.millrace.internal.cluster.ShellCommands;

/** Writes a setup as a script for Kafka's own tools, in which the optional ACLs are comments. */
final class SetupScript {
  private static final String HEAD =
      """
      #!/bin/sh
      # Makes the topics and the ACLs of a Millrace application. It can be run again.
      # Usage: PRINCIPAL=User:NAME sh SCRIPT --bootstrap-server HOST:PORT [--command-config FILE]
      # Where Kafka's tools have no ".sh" in their names, set KAFKA_TOPICS and KAFKA_ACLS.
      set -eu
      : "${PRINCIPAL:?must name the login of the application, such as User:orders}"
      topics() { "${KAFKA_TOPICS:-kafka-topics.sh}" "$@"; }
      allow() { "${KAFKA_ACLS:-kafka-acls.sh}" --add --allow-principal "$PRINCIPAL" "$@"; }

      """;

  private SetupScript() {}

  static String of(Setup setup) {
    StringBuilder script = new StringBuilder(HEAD);
    setup.topics.forEach(
        topic -> script.append("topics \"$@\" " + ShellCommands.create(topic.request()) + "\n"));
    for (Right right : setup.rights) {
      StringBuilder commands = new StringBuilder();
      right
          .resources()
          .forEach(
              each ->
                  commands.append(
                      "allow \"$@\" " + ShellCommands.allow(each, right.operations()) + "\n"));
      script.append('\n');
      script.append(
          right.without() == null
              ? commands
              : comment("Optional. Without it: " + right.without() + "\n" + commands));
    }
    setup.notes.forEach(note -> script.append('\n').append(comment(note)));
    return script.toString();
  }

  /** A name may have a line break in it, which must not end the comment. */
  private static String comment(String text) {
    return "# " + String.join("\n# ", text.lines().toList()) + "\n";
  }
}

package dev.millrace.testing.internal.broker;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Runs a broker in its own process: {@code BrokerMain PORT DIRECTORY [SETTING=VALUE]...}.
 *
 * <p>It prints {@code READY host:port} once it takes requests, and stops when its standard input
 * closes, so it never outlives its parent. The directory is kept: a later start resumes from it.
 */
public final class BrokerMain {
  private BrokerMain() {}

  /** Runs until standard input closes. Port 0 picks a free port. */
  public static void main(String[] args) throws IOException {
    if (args.length < 2 || !Arrays.stream(args).skip(2).allMatch(arg -> arg.contains("="))) {
      System.err.println("Usage: BrokerMain PORT DIRECTORY [SETTING=VALUE]...");
      System.exit(2);
    }
    Map<String, String> overrides = new HashMap<>();
    Arrays.stream(args)
        .skip(2)
        .map(arg -> arg.split("=", 2))
        .forEach(setting -> overrides.put(setting[0], setting[1]));
    BrokerNode node = BrokerNode.start(Path.of(args[1]), Integer.parseInt(args[0]), overrides);
    Runtime.getRuntime().addShutdownHook(new Thread(node::close, "broker-shutdown"));
    System.out.println("READY " + node.address(BrokerNode.PLAIN_LISTENER));
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }
}

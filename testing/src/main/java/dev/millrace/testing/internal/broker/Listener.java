package dev.millrace.testing.internal.broker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One entry of a broker's {@code listeners}. Port 0 stands for a port yet to be chosen. */
record Listener(String name, String host, int port) {
  private static final Pattern FORM = Pattern.compile("(\\w+)://(.+):(\\d+)");

  static Listener parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    try {
      if (parts.matches() && InetAddress.getByName(parts.group(2)).isLoopbackAddress()) {
        return new Listener(parts.group(1), parts.group(2), Integer.parseInt(parts.group(3)));
      }
    } catch (IOException e) {
      throw new IllegalArgumentException("The host of listener " + text + " is unknown", e);
    }
    throw new IllegalArgumentException(
        "The embedded broker listens on loopback only. Write listener '"
            + text
            + "' as NAME://127.0.0.1:PORT, with port 0 for a free one.");
  }

  /** Chooses the ports. Each stays bound until all are chosen, so that no two are the same. */
  static List<Listener> withFreePorts(List<Listener> listeners) {
    if (listeners.isEmpty()) {
      return List.of();
    }
    Listener first = listeners.get(0);
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(first.host))) {
      int port = first.port == 0 ? socket.getLocalPort() : first.port;
      List<Listener> chosen = new ArrayList<>(List.of(new Listener(first.name, first.host, port)));
      chosen.addAll(withFreePorts(listeners.subList(1, listeners.size())));
      return chosen;
    } catch (IOException e) {
      throw new UncheckedIOException("No free port on " + first.host, e);
    }
  }

  String address() {
    return host + ":" + port;
  }

  @Override
  public String toString() {
    return name + "://" + address();
  }
}

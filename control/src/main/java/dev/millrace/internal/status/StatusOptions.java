package dev.millrace.internal.status;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Says where the user wants the status server to listen.
 *
 * @param host the value of {@code --statusHost}, or null for loopback
 * @param port the value of {@code --statusPort}, or null for no server
 * @param advertised the value of {@code --statusAdvertisedAddress}, if there is one
 * @param queryable the steps that {@code --queryable} lists
 */
public record StatusOptions(
    @Nullable String host,
    @Nullable Integer port,
    @Nullable String advertised,
    List<String> queryable) {
  /** These options ask for no server. */
  public static final StatusOptions NONE = new StatusOptions(null, null);

  private static final int LAST_PORT = 65_535;

  public StatusOptions(@Nullable String host, @Nullable Integer port) {
    this(host, port, null, List.of());
  }

  /**
   * Returns the server's address, or nothing if the user wants no server.
   *
   * @throws IllegalArgumentException if {@code --statusPort} or {@code --statusHost} is wrong
   */
  public Optional<InetSocketAddress> address() {
    if (advertised != null && queryable.isEmpty()) {
      throw new IllegalArgumentException(
          "--statusAdvertisedAddress does nothing without --queryable.");
    }
    if (port == null) {
      if (!queryable.isEmpty()) {
        throw new IllegalArgumentException(
            "--queryable needs --statusPort, through which instances ask each other. 0 picks a"
                + " free port.");
      }
      if (host != null) {
        throw new IllegalArgumentException("--statusHost does nothing without --statusPort.");
      }
      return Optional.empty();
    }
    if (port < 0 || port > LAST_PORT) {
      throw new IllegalArgumentException(
          "--statusPort must be from 0 to %d, not %d.".formatted(LAST_PORT, port));
    }
    InetSocketAddress address =
        host == null
            ? new InetSocketAddress(InetAddress.getLoopbackAddress(), port)
            : new InetSocketAddress(host, port);
    if (address.isUnresolved()) {
      throw new IllegalArgumentException(
          "--statusHost='%s' is not a known address. Use one of this machine's.".formatted(host));
    }
    return Optional.of(address);
  }

  /**
   * Returns the host by which other instances reach the server, and its port if the user gave one.
   * There is none unless queries are on.
   */
  Optional<URI> advertisedAddress() {
    if (queryable.isEmpty()) {
      return Optional.empty();
    }
    String given = advertised == null ? ownHost() : advertised;
    try {
      URI uri = new URI("http://" + given).parseServerAuthority();
      if (uri.getHost() == null
          || uri.getUserInfo() != null
          || !given.equals(uri.getRawAuthority())
          || uri.getPort() == 0
          || uri.getPort() > LAST_PORT) {
        throw new URISyntaxException(given, "It has more than a host and a port");
      }
      return Optional.of(uri);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(
          "--statusAdvertisedAddress must be HOST or HOST:PORT, not '%s'.".formatted(given), e);
    }
  }

  private String ownHost() {
    InetAddress bound = address().orElseThrow().getAddress();
    try {
      InetAddress own = bound.isAnyLocalAddress() ? InetAddress.getLocalHost() : bound;
      return own instanceof Inet6Address ? "[" + own.getHostAddress() + "]" : own.getHostAddress();
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(
          "This machine's name has no address. Give one with --statusAdvertisedAddress.", e);
    }
  }
}

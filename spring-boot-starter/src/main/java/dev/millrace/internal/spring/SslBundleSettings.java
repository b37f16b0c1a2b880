package dev.millrace.internal.spring;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.ssl.SslBundle;

/**
 * Turns one of Boot's SSL bundles into Kafka's settings, with its stores as PEM. Boot hands its
 * clients the bundle itself, but the settings of a KafkaIO step must be serializable.
 */
final class SslBundleSettings {
  private SslBundleSettings() {}

  /**
   * Returns the settings.
   *
   * @param source where the user named the bundle, for messages
   * @throws IllegalArgumentException if the bundle has no one key that can be read
   */
  static Map<String, String> of(SslBundle bundle, String source) {
    Map<String, String> settings = new TreeMap<>();
    settings.put("ssl.protocol", bundle.getProtocol());
    String[] ciphers = bundle.getOptions().getCiphers();
    if (ciphers != null) {
      settings.put("ssl.cipher.suites", String.join(",", ciphers));
    }
    String[] protocols = bundle.getOptions().getEnabledProtocols();
    if (protocols != null) {
      settings.put("ssl.enabled.protocols", String.join(",", protocols));
    }
    try {
      KeyStore trusted = bundle.getStores().getTrustStore();
      if (trusted != null) {
        settings.put("ssl.truststore.type", "PEM");
        settings.put("ssl.truststore.certificates", certificates(trusted));
      }
      KeyStore keys = bundle.getStores().getKeyStore();
      if (keys != null) {
        settings.putAll(key(bundle, keys));
      }
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException(
          "The SSL bundle of %s cannot be used: %s".formatted(source, e.getMessage()), e);
    }
    return settings;
  }

  private static String certificates(KeyStore store) throws GeneralSecurityException {
    StringBuilder text = new StringBuilder();
    for (String alias : Collections.list(store.aliases())) {
      Certificate certificate = store.getCertificate(alias);
      if (certificate != null) {
        text.append(pem("CERTIFICATE", certificate.getEncoded()));
      }
    }
    return text.toString();
  }

  private static Map<String, String> key(SslBundle bundle, KeyStore store)
      throws GeneralSecurityException {
    String alias = bundle.getKey().getAlias();
    if (alias == null) {
      List<String> aliases = new ArrayList<>();
      for (String one : Collections.list(store.aliases())) {
        if (store.entryInstanceOf(one, KeyStore.PrivateKeyEntry.class)) {
          aliases.add(one);
        }
      }
      if (aliases.isEmpty()) {
        return Map.of();
      } else if (aliases.size() > 1) {
        throw new GeneralSecurityException("It has the keys " + aliases + ". Set its key.alias.");
      }
      alias = aliases.get(0);
    }
    String password = bundle.getKey().getPassword();
    if (password == null) {
      password = bundle.getStores().getKeyStorePassword();
    }
    if (!(store.getKey(alias, password == null ? null : password.toCharArray())
            instanceof PrivateKey key)
        || key.getEncoded() == null) {
      throw new GeneralSecurityException(
          "Its key store does not give out a private key '" + alias + "'. Check its key.alias.");
    }
    StringBuilder chain = new StringBuilder();
    for (Certificate certificate : store.getCertificateChain(alias)) {
      chain.append(pem("CERTIFICATE", certificate.getEncoded()));
    }
    return Map.of(
        "ssl.keystore.type", "PEM",
        "ssl.keystore.key", pem("PRIVATE KEY", key.getEncoded()),
        "ssl.keystore.certificate.chain", chain.toString());
  }

  private static String pem(String label, byte[] encoded) {
    return "-----BEGIN %1$s-----%n%2$s%n-----END %1$s-----%n"
        .formatted(label, Base64.getEncoder().encodeToString(encoded));
  }
}

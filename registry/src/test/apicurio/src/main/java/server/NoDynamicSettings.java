package server;

import io.apicurio.common.apps.config.DynamicConfigPropertyList;
import java.util.List;
import javax.enterprise.inject.Produces;
import javax.inject.Singleton;

/** Gives the server an empty index of the settings that an administrator can change at run time. */
@Singleton
public class NoDynamicSettings {
  @Produces
  @Singleton
  DynamicConfigPropertyList none() {
    return new DynamicConfigPropertyList(List.of());
  }
}

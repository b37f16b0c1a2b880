package dev.millrace.internal.describe;

import java.util.List;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourcePattern;
import org.jspecify.annotations.Nullable;

/**
 * Describes operations that an application should be allowed on some resources.
 *
 * @param without what is lost if the right is not granted, or null if the application needs it
 */
record Right(
    List<AclOperation> operations, List<ResourcePattern> resources, @Nullable String without) {}

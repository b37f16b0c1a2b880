<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>millrace-registry</artifactId>
  <description>Avro in the wire format of a schema registry, for KafkaIO.</description>

  <dependencies>
    <dependency>
      <groupId>dev.millrace</groupId>
      <artifactId>millrace-connector</artifactId>
    </dependency>
  </dependencies>

  <profiles>
    <!-- A script that only runs a module gives -DmainOnly, so that Maven neither builds nor fetches these. -->
    <profile>
      <id>test-dependencies</id>
      <activation>
        <property>
          <name>!mainOnly</name>
        </property>
      </activation>
      <dependencies>
        <!-- Another implementation of the wire format, to check ours against. -->
        <dependency>
          <groupId>io.apicurio</groupId>
          <artifactId>apicurio-registry-serdes-avro-serde</artifactId>
          <version>2.6.13.Final</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>

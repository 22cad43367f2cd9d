<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lakeferry</groupId>
    <artifactId>lakeferry-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>lakeferry-app</artifactId>
  <description>The lakeferry command line and the sync job.</description>

  <dependencies>
    <dependency>
      <groupId>dev.lakeferry</groupId>
      <artifactId>lakeferry-source</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.lakeferry</groupId>
      <artifactId>lakeferry-sink</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>

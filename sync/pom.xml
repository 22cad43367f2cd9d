<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lakeferry</groupId>
    <artifactId>lakeferry-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>lakeferry-sync</artifactId>
  <description>A library that keeps a Paimon table equal to an Iceberg table, and checks that it is.</description>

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
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.22.2</version>
    </dependency>
    <dependency>
      <groupId>dev.lakeferry</groupId>
      <artifactId>lakeferry-source</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>dev.lakeferry</groupId>
      <artifactId>lakeferry-sink</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
      <!-- The fixtures also serve the tests of later modules. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>

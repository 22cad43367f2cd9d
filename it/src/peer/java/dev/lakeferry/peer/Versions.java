package dev.lakeferry.peer;

import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.iceberg.IcebergBuild;
import org.apache.paimon.flink.sink.FlinkSinkBuilder;

/** Prints the releases that this peer runs. */
public final class Versions {
    private Versions() {}

    public static void main(String[] args) {
        System.out.printf(
                "Flink %s, Iceberg %s, Paimon %s%n",
                EnvironmentInformation.getVersion(),
                IcebergBuild.version(),
                FlinkSinkBuilder.class.getPackage().getImplementationVersion());
    }
}

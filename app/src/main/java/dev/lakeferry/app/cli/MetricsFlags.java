package dev.lakeferry.app.cli;

import dev.lakeferry.app.metrics.MetricsServerFactory;
import org.apache.flink.configuration.Configuration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that serve a job's metrics to Prometheus. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class MetricsFlags {
    private static final int HIGHEST_PORT = 0xffff;

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(names = "--metrics-port", paramLabel = "PORT", description = "Serve metrics to Prometheus at this port.")
    @Nullable
    Integer port;

    @Option(
            names = "--metrics-host",
            paramLabel = "HOST",
            description = "The address to serve them on. Default: 127.0.0.1.")
    @Nullable
    String host;

    /** The Flink settings for it; none if there is no port. */
    Configuration settings(ConfigFile config) {
        Integer chosenPort = port == null ? config.number("metrics-port", HIGHEST_PORT) : port;
        String chosenHost = host == null ? config.text("metrics-host") : host;
        if (chosenPort == null) {
            if (chosenHost != null) {
                throw new IllegalArgumentException("--metrics-host needs --metrics-port");
            }
            return new Configuration();
        }
        if (chosenPort < 1 || chosenPort > HIGHEST_PORT) {
            throw new IllegalArgumentException("--metrics-port takes a port from 1 to 65535, not " + chosenPort);
        }
        if (!((Lakeferry) spec.root().userObject()).embedded) {
            throw new IllegalArgumentException(
                    "--metrics-port is for runs with no cluster, which has its own reporters: turn on its Prometheus reporter");
        }
        return Configuration.fromMap(
                MetricsServerFactory.settings(chosenHost == null ? "127.0.0.1" : chosenHost.strip(), chosenPort));
    }
}

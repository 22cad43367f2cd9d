package dev.lakeferry.app.metrics;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Map;
import java.util.Properties;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** Makes the {@link MetricsServer}. Flink finds this as a service. */
public final class MetricsServerFactory implements MetricReporterFactory {
    private static final String PREFIX = "metrics.reporter.lakeferry.";

    /** The Flink settings that turn it on. It tries the address first, since Flink only logs a reporter's failure. */
    public static Map<String, String> settings(String host, int port) {
        try (var probe = new ServerSocket()) {
            probe.bind(new InetSocketAddress(host, port));
        } catch (IOException e) {
            throw new IllegalStateException(
                    "Cannot serve metrics at %s:%s (%s). Give --metrics-port a free port, and --metrics-host an address of this machine."
                            .formatted(host, port, e.getMessage()),
                    e);
        }
        return Map.of(
                PREFIX + "factory.class",
                MetricsServerFactory.class.getName(),
                PREFIX + "host",
                host,
                PREFIX + "port",
                Integer.toString(port),
                // Or the label of shop.orders would be shop_orders.
                PREFIX + "filterLabelValueCharacters",
                "false");
    }

    @Override
    public MetricReporter createMetricReporter(Properties properties) {
        return new MetricsServer(new InetSocketAddress(
                properties.getProperty("host"), Integer.parseInt(properties.getProperty("port"))));
    }
}

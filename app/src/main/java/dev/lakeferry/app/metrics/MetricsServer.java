package dev.lakeferry.app.metrics;

import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.exporter.HTTPServer;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import org.apache.flink.metrics.prometheus.AbstractPrometheusReporter;

/** Flink's Prometheus reporter, on one address. Flink's own server listens on all of them, and has no setting for that. */
final class MetricsServer extends AbstractPrometheusReporter {
    private final HTTPServer server;

    MetricsServer(InetSocketAddress address) {
        try {
            // Flink keeps the collected metrics to its own package.
            Field registry = AbstractPrometheusReporter.class.getDeclaredField("registry");
            registry.setAccessible(true);
            this.server = new HTTPServer(address, (CollectorRegistry) registry.get(this), true);
        } catch (IOException | ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot serve metrics at %s.".formatted(address), e);
        }
    }

    @Override
    public void close() {
        server.stop();
        super.close();
    }
}

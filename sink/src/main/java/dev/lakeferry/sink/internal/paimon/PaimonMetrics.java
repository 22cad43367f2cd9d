package dev.lakeferry.sink.internal.paimon;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.metrics.DescriptiveStatisticsHistogram;
import org.apache.paimon.metrics.Counter;
import org.apache.paimon.metrics.Gauge;
import org.apache.paimon.metrics.Histogram;
import org.apache.paimon.metrics.HistogramStatistics;
import org.apache.paimon.metrics.Metric;
import org.apache.paimon.metrics.MetricGroup;
import org.apache.paimon.metrics.MetricRegistry;

/**
 * Reports Paimon's own metrics to Flink, in the groups that the stock sink has: {@code paimon.table.<name>.<group>}.
 * Flink takes a name only once, so a write or a commit that is opened again goes on with the metrics of the last.
 */
@Internal
public final class PaimonMetrics implements MetricRegistry {
    private final org.apache.flink.metrics.MetricGroup operator;
    private final Map<List<Object>, Group> groups = new HashMap<>();

    public PaimonMetrics(org.apache.flink.metrics.MetricGroup operator) {
        this.operator = operator;
    }

    @Override
    public MetricGroup createMetricGroup(String name, Map<String, String> variables) {
        return groups.computeIfAbsent(List.of(name, variables), unused -> {
            var scope = operator.addGroup("paimon");
            for (var variable : variables.entrySet()) {
                scope = scope.addGroup(variable.getKey(), variable.getValue());
            }
            return new Group(scope.addGroup(name), name, variables);
        });
    }

    private static final class Group implements MetricGroup {
        private final org.apache.flink.metrics.MetricGroup flink;
        private final String name;
        private final Map<String, String> variables;
        private final Map<String, Metric> metrics = new ConcurrentHashMap<>();

        Group(org.apache.flink.metrics.MetricGroup flink, String name, Map<String, String> variables) {
            this.flink = flink;
            this.name = name;
            this.variables = variables;
        }

        @Override
        public Counter counter(String metric) {
            return (Counter) metrics.computeIfAbsent(metric, unused -> new FlinkCounter(flink.counter(metric)));
        }

        @Override
        public <T> Gauge<T> gauge(String metric, Gauge<T> gauge) {
            if (metrics.put(metric, gauge) == null) {
                flink.gauge(metric, () -> ((Gauge<?>) requireNonNull(metrics.get(metric))).getValue());
            }
            return gauge;
        }

        @Override
        public Histogram histogram(String metric, int window) {
            return (Histogram) metrics.computeIfAbsent(
                    metric,
                    unused -> new FlinkHistogram(flink.histogram(metric, new DescriptiveStatisticsHistogram(window))));
        }

        @Override
        public Map<String, String> getAllVariables() {
            return variables;
        }

        @Override
        public String getGroupName() {
            return name;
        }

        @Override
        public Map<String, Metric> getMetrics() {
            return Map.copyOf(metrics);
        }

        /** Flink closes its groups with the task. */
        @Override
        public void close() {}
    }

    private record FlinkCounter(org.apache.flink.metrics.Counter flink) implements Counter {
        @Override
        public void inc() {
            flink.inc();
        }

        @Override
        public void inc(long n) {
            flink.inc(n);
        }

        @Override
        public void dec() {
            flink.dec();
        }

        @Override
        public void dec(long n) {
            flink.dec(n);
        }

        @Override
        public long getCount() {
            return flink.getCount();
        }
    }

    private record FlinkHistogram(org.apache.flink.metrics.Histogram flink) implements Histogram {
        @Override
        public void update(long value) {
            flink.update(value);
        }

        @Override
        public long getCount() {
            return flink.getCount();
        }

        @Override
        public HistogramStatistics getStatistics() {
            throw new UnsupportedOperationException("Flink's reporters read this histogram.");
        }
    }
}

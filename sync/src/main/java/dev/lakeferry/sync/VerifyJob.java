package dev.lakeferry.sync;

import dev.lakeferry.sync.VerifyResult.Difference;
import dev.lakeferry.sync.internal.verify.ChecksumFunction;
import dev.lakeferry.sync.internal.verify.ComparedTable;
import dev.lakeferry.sync.internal.verify.ComparedTable.Reader;
import dev.lakeferry.sync.internal.verify.Comparison;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple5;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

/**
 * Compares checksums, which takes no memory. Only if they differ does a second job sort both sides by key, on disk, to
 * count and show the differences.
 */
final class VerifyJob {
    private static final String SAMPLES = "samples";
    private static final int SAMPLES_PER_KIND = 5;
    private static final int SAMPLE_LENGTH = 300;
    private static final String READERS_DISAGREE =
            "Cannot tell whether the tables are equal: Iceberg's readers and Lakeferry's give different rows of %s, and the target has Lakeferry's, so loading it again would change nothing. Iceberg's misread some imported files. Look up the rows above with the engine that wrote them, and if Iceberg's are right, report it as a fault of Lakeferry.";
    /** A key, or a whole row where there is none; how often the source and the target hold it; a row of each. */
    private static final TypeInformation<Tuple5<String, Long, Long, String, String>> TALLY =
            Types.TUPLE(Types.STRING, Types.LONG, Types.LONG, Types.STRING, Types.STRING);

    private VerifyJob() {}

    static Configuration defaults() {
        var config = new Configuration();
        config.set(PipelineOptions.OBJECT_REUSE, true);
        return config;
    }

    static VerifyResult run(StreamExecutionEnvironment env, Comparison comparison, Reader reader) throws Exception {
        env.setRuntimeMode(RuntimeExecutionMode.BATCH);
        rows(env, comparison, reader, false);
        rows(env, comparison, Reader.TARGET, false);
        JobExecutionResult sums = execute(env, "lakeferry verify " + comparison.target());
        List<Long> source = ChecksumFunction.checksum(sums, reader);
        List<Long> target = ChecksumFunction.checksum(sums, Reader.TARGET);
        String problem = null;
        Map<Difference, Long> counts = new EnumMap<>(Difference.class);
        List<String> samples = new ArrayList<>();
        if (!source.equals(target)) {
            boolean independent = reader == Reader.SOURCE_INDEPENDENTLY;
            if (independent) {
                // Tells a target that is wrong from two readers that disagree, which no new load would mend.
                rows(env, comparison, Reader.SOURCE, false);
            }
            rows(env, comparison, reader, true)
                    .union(rows(env, comparison, Reader.TARGET, true))
                    .keyBy(tally -> tally.f0, Types.STRING)
                    .reduce((a, b) ->
                            Tuple5.of(a.f0, a.f1 + b.f1, a.f2 + b.f2, a.f1 > 0 ? a.f3 : b.f3, a.f2 > 0 ? a.f4 : b.f4))
                    .name("Pair rows")
                    .flatMap(
                            new DifferenceCounter(
                                    !comparison.schema().primaryKeys().isEmpty()),
                            Types.STRING)
                    .name("Count differences");
            JobExecutionResult found = execute(env, "lakeferry verify " + comparison.target() + ": differences");

            for (Difference kind : Difference.values()) {
                Long count = found.getAccumulatorResult(kind.name());
                if (count != null) {
                    counts.put(kind, count);
                    found.<List<String>>getAccumulatorResult(kind + SAMPLES).stream()
                            .sorted()
                            .limit(SAMPLES_PER_KIND)
                            .forEach(samples::add);
                }
            }
            problem = independent
                            && ChecksumFunction.checksum(found, Reader.SOURCE).equals(target)
                    ? READERS_DISAGREE.formatted(comparison.source())
                    : remedy(counts.keySet());
        }
        return new VerifyResult(
                comparison.sourceSnapshot(),
                source.get(0),
                comparison.targetSnapshot(),
                target.get(0),
                Collections.unmodifiableMap(counts),
                List.copyOf(samples),
                problem);
    }

    private static String remedy(Set<Difference> found) {
        List<String> sentences = new ArrayList<>(List.of("The tables differ."));
        if (found.contains(Difference.SOURCE_DUPLICATE)) {
            sentences.add(
                    "The source has duplicate keys, which a keyed target cannot hold: remove them and run sync, or run it with --recreate --no-key.");
        }
        if (found.contains(Difference.TARGET_DUPLICATE)) {
            sentences.add("The target holds keys more than once.");
        }
        if (!found.equals(Set.of(Difference.SOURCE_DUPLICATE))) {
            sentences.add(
                    "Run sync with --resync to replace the target's contents. That discards what other writers put there, and first keeps the old snapshot under a Paimon tag.");
        }
        return String.join(" ", sentences);
    }

    /** {@code env.execute} gives no result where jobs are submitted detached, as in application mode. */
    private static JobExecutionResult execute(StreamExecutionEnvironment env, String name) throws Exception {
        return env.executeAsync(name).getJobExecutionResult().get();
    }

    private static DataStream<Tuple5<String, Long, Long, String, String>> rows(
            StreamExecutionEnvironment env, Comparison comparison, Reader reader, boolean emit) {
        Object name = reader == Reader.TARGET ? comparison.target() : comparison.source();
        int parallelism = env.getParallelism();
        return env.fromSequence(0, 0)
                .setParallelism(1)
                .<byte[]>flatMap(
                        (start, out) -> {
                            try (ComparedTable side = ComparedTable.open(comparison, reader)) {
                                side.plan(parallelism, out::collect);
                            }
                        },
                        PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO)
                .setParallelism(1)
                .name("Plan " + name)
                .rebalance()
                .flatMap(new ChecksumFunction(comparison, reader, emit), TALLY)
                // The batch scheduler would go by the size of the splits' descriptions, and choose one reader.
                .setParallelism(parallelism)
                .name("Read " + name);
    }

    private static final class DifferenceCounter
            extends RichFlatMapFunction<Tuple5<String, Long, Long, String, String>, String> {
        private static final long serialVersionUID = 1L;

        private final boolean keyed;

        DifferenceCounter(boolean keyed) {
            this.keyed = keyed;
        }

        @Override
        public void flatMap(Tuple5<String, Long, Long, String, String> tally, Collector<String> out) {
            long surplus = tally.f1 - tally.f2;
            if (keyed && Math.max(tally.f1, tally.f2) > 1) {
                String sample =
                        "key %s: %s rows in the source, %s in the target".formatted(cut(tally.f0), tally.f1, tally.f2);
                if (tally.f1 > 1) {
                    count(Difference.SOURCE_DUPLICATE, 1, sample);
                }
                if (tally.f2 > 1) {
                    count(Difference.TARGET_DUPLICATE, 1, sample);
                }
            } else if (surplus > 0) {
                count(Difference.MISSING, surplus, "only in the source: " + cut(keyed ? tally.f3 : tally.f0));
            } else if (surplus < 0) {
                count(Difference.EXTRA, -surplus, "only in the target: " + cut(keyed ? tally.f4 : tally.f0));
            } else if (!tally.f3.equals(tally.f4)) {
                count(Difference.CHANGED, 1, "source %s, target %s".formatted(cut(tally.f3), cut(tally.f4)));
            }
        }

        private void count(Difference kind, long rows, String sample) {
            RuntimeContext context = getRuntimeContext();
            context.getLongCounter(kind.name()).add(rows);
            if (context.getAccumulator(kind + SAMPLES) == null) {
                context.addAccumulator(kind + SAMPLES, new ListAccumulator<String>());
            }
            var samples = context.<String, ArrayList<String>>getAccumulator(kind + SAMPLES);
            if (samples.getLocalValue().size() < SAMPLES_PER_KIND) {
                samples.add(sample);
            }
        }

        private static String cut(String text) {
            return text.length() <= SAMPLE_LENGTH ? text : text.substring(0, SAMPLE_LENGTH) + "...";
        }
    }
}

package dev.lakeferry.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.sync.VerifyResult.Difference;
import dev.lakeferry.sync.internal.verify.ChecksumFunction;
import dev.lakeferry.sync.internal.verify.ComparedTable.Reader;
import dev.lakeferry.sync.internal.verify.Comparison;
import dev.lakeferry.sync.internal.verify.PlanFunction;
import dev.lakeferry.sync.internal.verify.SideFunction;
import dev.lakeferry.sync.internal.verify.SideFunction.Side;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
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
import org.jspecify.annotations.Nullable;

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

    /** What a job found of one table: a result, or the line that says why there is none. */
    record Found<T>(@Nullable T result, @Nullable String failure) {}

    /** The keys that a source holds more than once: how many, and a few as text. */
    record Duplicates(long keys, List<String> samples) {}

    /** A failure to read either table is thrown. */
    static VerifyResult run(StreamExecutionEnvironment env, Comparison comparison, Reader reader) throws Exception {
        return requireNonNull(
                run(env, new Side(List.of(comparison), reader, true)).get(0).result());
    }

    /** One answer for each comparison. A table that cannot be read stops no other. */
    static List<Found<VerifyResult>> run(StreamExecutionEnvironment env, List<Comparison> comparisons, Reader reader)
            throws Exception {
        return comparisons.isEmpty() ? List.of() : run(env, new Side(comparisons, reader, false));
    }

    /** Reads only the sources, of comparisons from {@link Comparison#ofKeys}. */
    static List<Found<Duplicates>> findDuplicates(StreamExecutionEnvironment env, List<Comparison> keys)
            throws Exception {
        if (keys.isEmpty()) {
            return List.of();
        }
        env.setRuntimeMode(RuntimeExecutionMode.BATCH);
        count(rows(env, new Side(keys, Reader.SOURCE, false), true), keys);
        JobExecutionResult found = execute(env, "lakeferry plan: duplicate keys");
        List<Found<Duplicates>> all = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            String failure = SideFunction.failure(found, i);
            Long count = found.getAccumulatorResult(counter(i, Difference.SOURCE_DUPLICATE));
            List<String> samples = samples(found, i, Difference.SOURCE_DUPLICATE).stream()
                    .map(sample -> sample.replaceFirst("(?s)key (.*): \\d+ rows in the source.*", "$1"))
                    .toList();
            all.add(new Found<>(failure == null ? new Duplicates(count == null ? 0 : count, samples) : null, failure));
        }
        return all;
    }

    private static List<Found<VerifyResult>> run(StreamExecutionEnvironment env, Side sources) throws Exception {
        List<Comparison> all = sources.comparisons();
        Reader reader = sources.reader();
        String name = "lakeferry verify " + (all.size() == 1 ? all.get(0).target() : all.size() + " tables");
        env.setRuntimeMode(RuntimeExecutionMode.BATCH);
        rows(env, sources, false);
        rows(env, new Side(all, Reader.TARGET, sources.alone()), false);
        JobExecutionResult sums = execute(env, name);

        List<Integer> differing = IntStream.range(0, all.size())
                .filter(i -> SideFunction.failure(sums, i) == null
                        && !ChecksumFunction.checksum(sums, i, reader)
                                .equals(ChecksumFunction.checksum(sums, i, Reader.TARGET)))
                .boxed()
                .toList();
        JobExecutionResult found = sums;
        if (!differing.isEmpty()) {
            List<Comparison> again = differing.stream().map(all::get).toList();
            if (reader == Reader.SOURCE_INDEPENDENTLY) {
                // Tells a target that is wrong from two readers that disagree, which no new load would mend.
                rows(env, new Side(again, Reader.SOURCE, sources.alone()), false);
            }
            count(
                    rows(env, new Side(again, reader, sources.alone()), true)
                            .union(rows(env, new Side(again, Reader.TARGET, sources.alone()), true)),
                    again);
            found = execute(env, name + ": differences");
        }

        List<Found<VerifyResult>> results = new ArrayList<>();
        for (int i = 0; i < all.size(); i++) {
            Comparison comparison = all.get(i);
            int second = differing.indexOf(i);
            String failure = second < 0 ? SideFunction.failure(sums, i) : SideFunction.failure(found, second);
            List<Long> target = ChecksumFunction.checksum(sums, i, Reader.TARGET);
            Map<Difference, Long> counts = new EnumMap<>(Difference.class);
            List<String> samples = new ArrayList<>();
            String problem = null;
            if (second >= 0) {
                for (Difference kind : Difference.values()) {
                    Long count = found.getAccumulatorResult(counter(second, kind));
                    if (count != null) {
                        counts.put(kind, count);
                        samples.addAll(samples(found, second, kind));
                    }
                }
                problem = reader == Reader.SOURCE_INDEPENDENTLY
                                && ChecksumFunction.checksum(found, second, Reader.SOURCE)
                                        .equals(target)
                        ? READERS_DISAGREE.formatted(comparison.source())
                        : remedy(counts.keySet());
            }
            var result = new VerifyResult(
                    comparison.sourceSnapshot(),
                    ChecksumFunction.checksum(sums, i, reader).get(0),
                    comparison.targetSnapshot(),
                    target.get(0),
                    Collections.unmodifiableMap(counts),
                    List.copyOf(samples),
                    problem,
                    comparison.flags());
            results.add(new Found<>(failure == null ? result : null, failure));
        }
        return results;
    }

    private static void count(
            DataStream<Tuple5<String, Long, Long, String, String>> rows, List<Comparison> comparisons) {
        var keyed = new BitSet();
        for (int i = 0; i < comparisons.size(); i++) {
            keyed.set(i, !comparisons.get(i).schema().primaryKeys().isEmpty());
        }
        rows.keyBy(tally -> tally.f0, Types.STRING)
                .reduce((a, b) ->
                        Tuple5.of(a.f0, a.f1 + b.f1, a.f2 + b.f2, a.f1 > 0 ? a.f3 : b.f3, a.f2 > 0 ? a.f4 : b.f4))
                .name("Pair rows")
                .flatMap(new DifferenceCounter(keyed), Types.STRING)
                .name("Count differences");
    }

    private static List<String> samples(JobExecutionResult found, int table, Difference kind) {
        List<String> all = found.getAccumulatorResult(counter(table, kind) + SAMPLES);
        return all == null
                ? List.of()
                : all.stream().sorted().limit(SAMPLES_PER_KIND).toList();
    }

    private static String counter(int table, Difference kind) {
        return table + "-" + kind;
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
            StreamExecutionEnvironment env, Side side, boolean emit) {
        String name = side.reader() == Reader.TARGET ? "targets" : "sources";
        int parallelism = env.getParallelism();
        int tables = side.comparisons().size();
        return env.fromSequence(0, tables - 1)
                .setParallelism(Math.min(tables, parallelism))
                .flatMap(
                        new PlanFunction(side, parallelism),
                        Types.TUPLE(Types.INT, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO))
                .setParallelism(Math.min(tables, parallelism))
                .name("Plan " + name)
                .rebalance()
                .flatMap(new ChecksumFunction(side, emit), TALLY)
                // The batch scheduler would go by the size of the splits' descriptions, and choose one reader.
                .setParallelism(parallelism)
                .name("Read " + name);
    }

    private static final class DifferenceCounter
            extends RichFlatMapFunction<Tuple5<String, Long, Long, String, String>, String> {
        private static final long serialVersionUID = 1L;

        private final BitSet keyedTables;

        DifferenceCounter(BitSet keyedTables) {
            this.keyedTables = keyedTables;
        }

        @Override
        public void flatMap(Tuple5<String, Long, Long, String, String> tally, Collector<String> out) {
            int space = tally.f0.indexOf(' ');
            int table = Integer.parseInt(tally.f0, 0, space, 10);
            String id = tally.f0.substring(space + 1);
            boolean keyed = keyedTables.get(table);
            long surplus = tally.f1 - tally.f2;
            if (keyed && Math.max(tally.f1, tally.f2) > 1) {
                String sample =
                        "key %s: %s rows in the source, %s in the target".formatted(cut(id), tally.f1, tally.f2);
                if (tally.f1 > 1) {
                    count(counter(table, Difference.SOURCE_DUPLICATE), 1, sample);
                }
                if (tally.f2 > 1) {
                    count(counter(table, Difference.TARGET_DUPLICATE), 1, sample);
                }
            } else if (surplus > 0) {
                count(counter(table, Difference.MISSING), surplus, "only in the source: " + cut(keyed ? tally.f3 : id));
            } else if (surplus < 0) {
                count(counter(table, Difference.EXTRA), -surplus, "only in the target: " + cut(keyed ? tally.f4 : id));
            } else if (!tally.f3.equals(tally.f4)) {
                count(
                        counter(table, Difference.CHANGED),
                        1,
                        "source %s, target %s".formatted(cut(tally.f3), cut(tally.f4)));
            }
        }

        private void count(String counter, long rows, String sample) {
            RuntimeContext context = getRuntimeContext();
            context.getLongCounter(counter).add(rows);
            if (context.getAccumulator(counter + SAMPLES) == null) {
                context.addAccumulator(counter + SAMPLES, new ListAccumulator<String>());
            }
            var samples = context.<String, ArrayList<String>>getAccumulator(counter + SAMPLES);
            if (samples.getLocalValue().size() < SAMPLES_PER_KIND) {
                samples.add(sample);
            }
        }

        private static String cut(String text) {
            return text.length() <= SAMPLE_LENGTH ? text : text.substring(0, SAMPLE_LENGTH) + "...";
        }
    }
}

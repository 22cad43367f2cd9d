package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.LocalRead.Emitted;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Upserts from a table whose keys repeat leave each key that the table holds with one of its live rows. */
class DuplicateKeysTest {
    @TempDir
    Path folder;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 4));
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("seeds")
    void everyKeyKeepsALiveRowAndTheDuplicatesAreCounted(int seed) throws IOException {
        var spec = seed % 3 == 0
                ? PartitionSpec.builderFor(TestTable.ORDERS).identity("region").build()
                : PartitionSpec.unpartitioned();
        var source = TestTable.create(folder, TestTable.ORDERS, spec, 2 + seed % 2);
        var random = new Random(seed);
        List<Long> ids = new ArrayList<>(List.of(source.append(0, 6)));
        Map<Long, Map<Object, List<String>>> rows = new HashMap<>(Map.of(source.head(), byKey(source)));
        for (int step = 0; step < 10; step++) {
            change(source, random, step);
            ids.add(source.head());
            rows.put(source.head(), byKey(source));
        }

        for (int i = 1; i < 2 * ids.size(); i++) {
            long from = ids.get(i < ids.size() ? i - 1 : random.nextInt(ids.size()));
            long to = ids.get(i % ids.size());
            PlanLimits limits = random.nextBoolean() ? new PlanLimits(2, 3) : PlanLimits.DEFAULT;
            // Downstream may hold any of a key's rows.
            Map<Object, List<String>> possible = new HashMap<>(rows.get(from));
            var read = new LocalRead(source, settings -> {
                settings.mode(ChangeMode.UPSERTS);
                settings.start(new SnapshotRange.Id(from), false);
                settings.end(new SnapshotRange.Id(to));
                settings.limits = limits;
            });
            for (List<Emitted> wave : read.waves()) {
                wave.stream()
                        .collect(Collectors.groupingBy(emitted -> emitted.row().getField("id")))
                        .forEach((key, all) -> possible.compute(
                                key,
                                (unused, old) -> all.get(0).kind() == RowKind.DELETE
                                        ? null
                                        : all.stream()
                                                .map(emitted -> Rows.text(emitted.row()))
                                                .toList()));
            }

            String step = "seed %s, from %s to %s".formatted(seed, ids.indexOf(from), ids.indexOf(to));
            assertThat(possible.keySet()).as(step).isEqualTo(rows.get(to).keySet());
            possible.forEach((key, values) ->
                    assertThat(values).as(step).isSubsetOf(rows.get(to).get(key)));
            long before = duplicates(rows.get(from));
            assertThat(before + gained(source.table(), from, to, limits, before))
                    .as(step)
                    .isEqualTo(duplicates(rows.get(to)));
        }
    }

    @Test
    void aTrustedKeyIsDeletedWithNoSearch() {
        var source = TestTable.orders(folder);
        source.append(1, 2);
        long twice = source.append(source.range(1, 2, "retry"));
        source.copyOnWrite(row -> row.getField("note").equals("retry") ? null : row);

        assertThat(changesAfter(source, twice, false)).containsExactly("+U[1, 'r1', 1, 'new']");
        assertThat(changesAfter(source, twice, true)).containsExactly("-D[1, null, null, null]");
        assertThatThrownBy(() ->
                        IcebergSource.forTable(source.address()).trustKey().build())
                .hasMessageContaining("only changes(env)");
    }

    @Test
    void aRemovedRowMayLackAColumnThatIsRequiredNow() {
        var source = TestTable.orders(folder);
        long before = source.append(1, 2);
        source.table()
                .updateSchema()
                .addColumn("grade", Types.IntegerType.get())
                .commit();
        source.copyOnWrite(row -> row.copy("grade", 5));
        source.table()
                .updateSchema()
                .allowIncompatibleChanges()
                .requireColumn("grade")
                .commit();

        assertThat(changesAfter(source, before, false)).containsExactly("+U[1, 'r1', 1, 'new', 5]");
    }

    private static List<String> changesAfter(TestTable source, long snapshot, boolean trustKey) {
        return new LocalRead(source, settings -> {
                    settings.mode(ChangeMode.UPSERTS);
                    settings.start(new SnapshotRange.Id(snapshot), false);
                    settings.trustKey = trustKey;
                })
                .records();
    }

    private static void change(TestTable source, Random random, int step) {
        List<Record> some = IntStream.range(0, 1 + random.nextInt(3))
                .mapToObj(i -> source.row((long) random.nextInt(9), "r" + random.nextInt(2), i, "step " + step))
                .toList();
        List<TestTable.Located> live = source.live();
        List<TestTable.Located> dead =
                live.stream().filter(row -> random.nextInt(4) == 0).toList();
        switch (dead.isEmpty() ? 0 : random.nextInt(7)) {
            case 0, 1 -> source.append(some);
            case 2 -> source.upsert(some);
            case 3 -> source.deleteAt(dead, random.nextBoolean() ? some : List.of());
            case 4 -> source.copyOnWrite(row -> row.equals(dead.get(0).row()) ? null : row);
            case 5 ->
                source.delta(
                        List.of(), source.equalityDeletes(List.of(dead.get(0).row()), "amount", "note"));
            default -> source.compact();
        }
    }

    private static long gained(Table table, long from, long to, PlanLimits limits, long before) throws IOException {
        var read = new ReadSpec(
                table.schema(),
                table.schema(),
                Expressions.alwaysTrue(),
                TimeMapping.MICROS,
                ChangeMode.UPSERTS,
                List.of(1));
        StepPlanner.Keyed step = new StepPlanner(2).keyed(table, read, from, to, limits, false, before);
        step.plan().close();
        return step.duplicatesGained();
    }

    private static Map<Object, List<String>> byKey(TestTable source) {
        return source.live().stream()
                .map(TestTable.Located::row)
                .collect(Collectors.groupingBy(
                        row -> row.getField("id"), Collectors.mapping(Rows::text, Collectors.toList())));
    }

    private static long duplicates(Map<Object, List<String>> rows) {
        return rows.values().stream().mapToLong(all -> all.size() - 1).sum();
    }
}

package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.LocalRead.Emitted;
import dev.lakeferry.source.testing.RandomHistory;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.source.testing.SharedTables;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The rows of one snapshot, plus the changes emitted from it to another, are what iceberg-data reads of the other. */
class ChangesPropertyTest {
    @TempDir
    Path folder;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 12));
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("seeds")
    void changesLeadFromAnySnapshotToAnyOther(int seed) throws IOException {
        boolean keyed = seed % 3 != 0;
        // The seed also chooses: pages of two files with no join, a split for each row group, and new schemas.
        boolean smallPages = seed % 5 < 2;
        boolean sliced = seed % 4 >= 2;
        var history = new RandomHistory(folder, seed, 2 + seed % 2, keyed);
        if (sliced) {
            history.source().withTinyRowGroups();
        }
        (seed % 7 >= 4 ? history.withSchemaChanges() : history).steps(14);
        Table table = history.source().table();
        Expression filter = seed % 4 == 1 ? Expressions.in("region", "s1", "s2") : Expressions.alwaysTrue();
        Map<Long, List<String>> rows = new HashMap<>();
        List<Long> ids = history.snapshotIds();
        ids.forEach(id -> rows.put(
                id,
                Rows.of(IcebergGenerics.read(table)
                        .useSnapshot(id)
                        .project(table.schema())
                        .where(filter))));

        Map<Long, Map<String, Object>> keys = new HashMap<>();
        for (Long id : ids) {
            keys.put(id, ids(table, id));
        }
        var random = new Random(seed);
        for (int i = 0; i < 2 * ids.size(); i++) {
            Long to = ids.get(i % ids.size());
            Long from = i == 0 ? null : ids.get(i < ids.size() ? i - 1 : random.nextInt(ids.size()));
            for (ChangeMode mode :
                    keyed ? List.of(ChangeMode.RETRACTIONS, ChangeMode.UPSERTS) : List.of(ChangeMode.RETRACTIONS)) {
                var read = new LocalRead(history.source(), settings -> {
                    between(settings, mode, from, to);
                    settings.filter = filter;
                    settings.limits = smallPages ? new PlanLimits(2, 0) : PlanLimits.DEFAULT;
                    if (sliced) {
                        settings.option("split-size", "1");
                    }
                });
                assertThat(apply(
                                mode,
                                rows.getOrDefault(from, List.of()),
                                read.waves(),
                                keys.getOrDefault(from, Map.of())))
                        .as("seed %s, %s from %s to %s of %s", seed, mode, ids.indexOf(from), ids.indexOf(to), history)
                        .isEqualTo(rows.get(to));
            }
        }
    }

    @ParameterizedTest
    @MethodSource("dev.lakeferry.source.testing.SharedTables#names")
    void tablesOfOtherEnginesReplaySnapshotBySnapshot(String name) {
        Table table = SharedTables.load(name);
        var address = TableAddress.at(
                SharedTables.metadataFile(name).toString(),
                Map.of("io-impl", SharedTables.MappedFileIO.class.getName()));
        Long from = null;
        List<String> rows = List.of();
        for (Snapshot snapshot : table.snapshots()) {
            Long previous = from;
            var read = new LocalRead(
                    address, settings -> between(settings, ChangeMode.RETRACTIONS, previous, snapshot.snapshotId()));
            rows = apply(ChangeMode.RETRACTIONS, rows, read.waves(), Map.of());
            assertThat(rows).isEqualTo(Rows.of(table, snapshot.snapshotId()));
            from = snapshot.snapshotId();
        }
        assertThat(rows).isNotEmpty();
    }

    private static void between(TestSettings settings, ChangeMode mode, Long from, Long to) {
        settings.mode(mode);
        if (from != null) {
            settings.start(new SnapshotRange.Id(from), false);
        }
        settings.end(new SnapshotRange.Id(to));
    }

    /** The id of each row of a snapshot. */
    private static Map<String, Object> ids(Table table, long snapshot) throws IOException {
        Map<String, Object> ids = new HashMap<>();
        try (var rows = IcebergGenerics.read(table)
                .useSnapshot(snapshot)
                .project(table.schema())
                .build()) {
            rows.forEach(row -> ids.put(Rows.text(row), row.getField("id")));
        }
        return ids;
    }

    private static List<String> apply(
            ChangeMode mode, List<String> before, List<List<Emitted>> waves, Map<String, Object> idsBefore) {
        Map<String, Object> ids = new HashMap<>(idsBefore);
        List<String> rows = new ArrayList<>(before);
        for (List<Emitted> wave : waves) {
            Set<Object> written = new HashSet<>();
            Set<Object> deleted = new HashSet<>();
            for (Emitted emitted : wave) {
                boolean delete = emitted.kind() == RowKind.DELETE;
                Object id = mode == ChangeMode.UPSERTS ? emitted.row().getField("id") : "any";
                (delete ? deleted : written).add(id);
                if (mode == ChangeMode.UPSERTS) {
                    rows.removeIf(row -> id.equals(ids.get(row)));
                } else if (delete) {
                    assertThat(rows.remove(Rows.text(emitted.row())))
                            .as("%s was there", emitted)
                            .isTrue();
                }
                if (!delete) {
                    rows.add(Rows.text(emitted.row()));
                    ids.put(Rows.text(emitted.row()), id);
                }
            }
            assertThat(Collections.disjoint(written, deleted))
                    .as("order does not matter within %s", wave)
                    .isTrue();
        }
        Collections.sort(rows);
        return rows;
    }
}

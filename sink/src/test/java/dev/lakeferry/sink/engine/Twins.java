package dev.lakeferry.sink.engine;

import static dev.lakeferry.sink.engine.RandomValues.pick;

import dev.lakeferry.sink.PaimonTables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowKind;

/** Two tables that get the same rows: one from our writers, and one from Paimon's. */
final class Twins {
    private static final List<String> CODECS = List.of("zstd", "zstd", "snappy", "gzip", "none");

    final FileStoreTable fast;
    final FileStoreTable plain;
    final List<Supplier<Object>> columns = new ArrayList<>();
    private final Path folder;
    private final Random random;
    private long commits;

    Twins(Path folder, Random random, Schema.Builder schema, String options) {
        String all =
                "file.compression=%s metadata.stats-mode=full parquet.page.row.count.limit=%s parquet.page.size=%s parquet.dictionary.page.size=%s file.block-size=%skb %s"
                        .formatted(
                                pick(random, CODECS),
                                pick(random, List.of(37, 200, 1_000, 20_000)),
                                pick(random, List.of(300, 5_000, 1 << 20)),
                                pick(random, List.of(100, 2_000, 1 << 20)),
                                pick(random, List.of(20, 100_000)),
                                options);
        this.folder = folder;
        this.random = random;
        this.fast = create(folder.resolve("fast"), schema, all + " write-buffer-size=256kb");
        this.plain = create(folder.resolve("plain"), schema, all + " write-buffer-size=64mb");
        for (DataType type : plain.rowType().getFieldTypes()) {
            columns.add(RandomValues.column(random, type));
        }
    }

    /** All that the manifests say of each file, but for its name, size and time. */
    static List<String> described(FileStoreTable table) {
        return table.store().newScan().plan().files().stream()
                .map(entry -> {
                    DataFileMeta file = entry.file();
                    return List.of(
                                    entry.bucket(),
                                    file.level(),
                                    file.rowCount(),
                                    file.deleteRowCount(),
                                    file.minSequenceNumber(),
                                    file.maxSequenceNumber(),
                                    Stream.of(
                                                    file.minKey(),
                                                    file.maxKey(),
                                                    file.keyStats().minValues(),
                                                    file.keyStats().maxValues(),
                                                    file.valueStats().minValues(),
                                                    file.valueStats().maxValues())
                                            .map(row -> HexFormat.of().formatHex(row.toBytes()))
                                            .toList(),
                                    Arrays.toString(
                                            file.valueStats().nullCounts().toLongArray()))
                            .toString();
                })
                .sorted()
                .toList();
    }

    static List<String> sorted(List<List<Object>> rows) {
        return rows.stream().map(Object::toString).sorted().toList();
    }

    static FileStoreTable create(Path folder, Schema.Builder schema, String options) {
        // These tests are of the fast paths, also in a run that has turned them off for the others.
        String all = "lakeferry.fast-paths=true " + options;
        return PaimonTables.load(PaimonTables.create(
                folder, schema.options(PaimonTables.options(all)).build()));
    }

    static BucketWriters writers(FileStoreTable table, Path folder) {
        return new BucketWriters(table, "test", WriteMode.MERGE, new String[] {
            folder.resolve("spill").toString()
        });
    }

    void commit(int count) throws Exception {
        List<GenericRow> rows = rows(count);
        var router = new RowKeys(fast.schema());
        var binary = new InternalRowSerializer(fast.rowType());
        commits++;
        try (var writers = writers(fast, folder);
                var commit = fast.newCommit("test")) {
            for (GenericRow row : rows) {
                writers.write(
                        random.nextBoolean() ? row : binary.toBinaryRow(row),
                        router.of(row).bucket());
            }
            commit.commit(commits, writers.prepareLastCommit(commits));
        }
        byPaimon(plain, rows, new FullCompactionSchedule(plain.coreOptions()).isOn());
    }

    void updateAndCompactByPaimon(int count) throws Exception {
        List<GenericRow> rows = rows(count);
        commits++;
        byPaimon(fast, rows, false);
        byPaimon(plain, rows, false);
        commits++;
        byPaimon(fast, List.of(), true);
        byPaimon(plain, List.of(), true);
    }

    private void byPaimon(FileStoreTable table, List<GenericRow> rows, boolean compact) throws Exception {
        try (var disk = IOManager.create(folder.toString());
                var write = table.copy(Map.of("write-buffer-size", "64mb"))
                        .newWrite("test")
                        .withIOManager(disk);
                var commit = table.newCommit("test")) {
            var router = new RowKeys(table.schema());
            for (GenericRow row : rows) {
                write.write(row, router.of(row).bucket());
            }
            for (int bucket = 0; compact && bucket < table.coreOptions().bucket(); bucket++) {
                write.compact(BinaryRow.EMPTY_ROW, bucket, true);
            }
            commit.commit(commits, write.prepareCommit(true, commits));
        }
    }

    private List<GenericRow> rows(int count) {
        return Stream.generate(() -> GenericRow.ofKind(
                        plain.primaryKeys().isEmpty() || random.nextInt(4) > 0
                                ? RowKind.INSERT
                                : pick(random, List.of(RowKind.values())),
                        columns.stream().map(Supplier::get).toArray()))
                .limit(count)
                .toList();
    }
}

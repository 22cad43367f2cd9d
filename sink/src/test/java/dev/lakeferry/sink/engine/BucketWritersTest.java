package dev.lakeferry.sink.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.fs.SeekableInputStream;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BucketWritersTest {

    @Test
    void twoCompactionsOfAnAppendBucketCommitTogether(@TempDir Path folder) throws Exception {
        // A background thread decides whether the second compaction starts in time, so this tries until it does.
        int files = 0;
        for (int attempt = 0; files != 1 && attempt < 50; attempt++) {
            files = filesLeftByThreeCommits(folder.resolve("attempt-" + attempt));
        }
        assertThat(files).isEqualTo(1);
    }

    private static int filesLeftByThreeCommits(Path folder) throws Exception {
        Schema schema = Schema.newBuilder()
                .column("k", DataTypes.INT())
                .options(PaimonTables.options("bucket=1 bucket-key=k compaction.min.file-num=2"))
                .build();
        FileStoreTable table = PaimonTables.load(PaimonTables.create(folder.resolve("t"), schema));

        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = table.newCommit("test")) {
            for (int k = 1; k <= 3; k++) {
                writers.write(GenericRow.of(k), 0);
                commit.commit(k, k < 3 ? writers.prepareCommit(k) : writers.prepareLastCommit(k));
            }
        }

        assertThat(PaimonTables.rows(table)).containsExactly(List.of(1), List.of(2), List.of(3));
        return table.store().newScan().plan().files().size();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "bucket=1",
                "bucket=-1",
                "bucket=1 deletion-vectors.enabled=true",
                "bucket=1 changelog-producer=lookup"
            })
    void uncommittedRowsSurviveASchemaChangeAndNewerValuesWin(String options, @TempDir Path folder) throws Exception {
        Schema schema = Schema.newBuilder()
                .column("k", DataTypes.INT())
                .column("v", DataTypes.INT())
                .primaryKey("k")
                .options(PaimonTables.options(options))
                .build();
        PaimonTable target = PaimonTables.create(folder.resolve("t"), schema);
        FileStoreTable table = PaimonTables.load(target);

        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = table.newCommit("test")) {
            writers.write(GenericRow.of(1, 1), 0);
            commit.commit(1, writers.prepareCommit(1));
            writers.write(GenericRow.of(1, 2), 0);
            writers.write(GenericRow.of(2, 2), 0);
            target.access().alter(List.of(SchemaChange.addColumn("extra", DataTypes.INT())));
            writers.switchTo(PaimonTables.load(target));
            writers.write(GenericRow.of(1, 3, 30), 0);
            commit.commit(2, writers.prepareCommit(2));
        }

        assertThat(PaimonTables.rows(target)).containsExactlyInAnyOrder(List.of(1, 3, 30), Arrays.asList(2, 2, null));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "file.format=parquet target-file-size=100kb",
                "file.format=avro target-file-size=100kb",
                "file.format=orc target-file-size=100kb orc.stripe.size=65536",
                "target-file-row-num=20000"
            })
    void filesWithNoKeyEndAtTheTablesLimit(String options, @TempDir Path folder) throws Exception {
        Schema schema = Schema.newBuilder()
                .column("v", DataTypes.BIGINT())
                .options(PaimonTables.options(options))
                .build();
        FileStoreTable table = PaimonTables.load(PaimonTables.create(folder.resolve("t"), schema));
        var serializer = new InternalRowSerializer(table.rowType());
        var random = new Random(0);

        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()})) {
            for (int i = 0; i < 100_000; i++) {
                writers.write(serializer.toBinaryRow(GenericRow.of(random.nextLong())), 0);
            }
            assertThat(Commits.dataFiles(writers.prepareCommit(1)).map(DataFileMeta::rowCount))
                    .hasSizeGreaterThan(3)
                    .allMatch(rows -> rows <= (options.contains("row-num") ? 20_000 : 30_000));
        }
    }

    @Test
    void aCompactionThatFailedInTheBackgroundDoesNotFailTheClose(@TempDir Path folder) throws Exception {
        Schema schema = Schema.newBuilder()
                .column("k", DataTypes.INT())
                .column("v", DataTypes.INT())
                .primaryKey("k")
                .options(PaimonTables.options("bucket=1 num-sorted-run.compaction-trigger=2"))
                .build();
        var location = PaimonTables.load(PaimonTables.create(folder.resolve("t"), schema))
                .location();
        var handedOver = new CompletableFuture<Void>();
        var failed = new CompletableFuture<Thread>();
        FileStoreTable table = FileStoreTableFactory.create(
                new LocalFileIO() {
                    @Override
                    public SeekableInputStream newInputStream(org.apache.paimon.fs.Path path) throws IOException {
                        if (Thread.currentThread().getName().contains("compaction")) {
                            handedOver.join();
                            failed.complete(Thread.currentThread());
                            throw new IOException("The disk failed.");
                        }
                        return super.newInputStream(path);
                    }
                },
                location);

        var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
        for (int v = 1; v <= 2; v++) {
            writers.write(GenericRow.of(1, v), 0);
            assertThat(writers.prepareCommit(v)).hasSize(1);
        }
        handedOver.complete(null);
        while (failed.get().getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
        }

        org.assertj.core.api.Assertions.assertThatCode(writers::close).doesNotThrowAnyException();
    }
}

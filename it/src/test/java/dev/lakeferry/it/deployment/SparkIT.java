package dev.lakeferry.it.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.CliTestBase;
import dev.lakeferry.it.peer.Spark;
import dev.lakeferry.source.testing.FastLocalFileSystem;
import dev.lakeferry.source.testing.Rows;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real Spark writes to a table and keeps it up, under a running sync. */
class SparkIT extends CliTestBase {
    private static final String COMPACT =
            "CALL system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))";

    @TempDir
    static Path warehouse;

    @TempDir
    static Path scratch;

    private static Spark spark;

    private String name;
    private JobClient job;

    @BeforeAll
    static void startSpark() throws IOException {
        spark = new Spark(warehouse, scratch);
    }

    @AfterAll
    static void endSpark() {
        spark.close();
    }

    @Override
    protected Path from() {
        return warehouse.resolve(name.replace('.', '/'));
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "true, 3", "false, 2", "false, 3"})
    void theTargetEqualsTheSourceAfterEachStatement(boolean keyed, int formatVersion) throws Exception {
        name = "shop.%s_v%s".formatted(keyed ? "keyed" : "keyless", formatVersion);
        String layout = "USING iceberg %s TBLPROPERTIES ('format-version' = '%s')"
                .formatted(keyed ? "" : "PARTITIONED BY (days(ts))", formatVersion);
        sql("CREATE TABLE $t (id BIGINT NOT NULL, ts TIMESTAMP, amount DECIMAL(9, 2), note STRING) " + layout);
        if (keyed) {
            sql("ALTER TABLE $t SET IDENTIFIER FIELDS id");
        }
        job = follow();
        // With no key, some rows are there twice.
        step("INSERT INTO $t " + orders(0, 60, "new") + (keyed ? "" : " UNION ALL " + orders(0, 20, "new")));

        changeRows("copy-on-write", 0, "deleted-data-files");
        changeRows("merge-on-read", 1, formatVersion == 2 ? "added-position-delete-files" : "added-dvs");
        rewrite(formatVersion);

        sql("SET spark.sql.sources.partitionOverwriteMode = dynamic");
        assertThat(step("INSERT OVERWRITE $t " + orders(30, 31, "one day")))
                .containsEntry("replace-partitions", "true");
        sql("SET spark.sql.sources.partitionOverwriteMode = static");
        assertThat(step("INSERT OVERWRITE $t " + orders(20, 50, "overwritten"))).containsEntry("total-records", "30");

        step("CREATE OR REPLACE TABLE $t " + layout + " AS " + orders(40, 80, "replaced"));
        assertThat(source().schema().identifierFieldIds()).isEmpty();
        step(merge(70, 90, "after the replacement"));
        SyncJobs.cancel(job);

        compactAndExpire();

        assertThat(target().primaryKeys()).isEqualTo(keyed ? List.of("id") : List.of());
        assertThat(command("status").succeeds().out()).contains("up to date");
        command("verify").succeeds();
    }

    /** @param proof what a snapshot's summary has only if Spark wrote in that mode */
    private void changeRows(String mode, int turn, String proof) throws IOException {
        sql("ALTER TABLE $t SET TBLPROPERTIES ('write.merge.mode' = '%s', 'write.delete.mode' = '%s')"
                .formatted(mode, mode));
        assertThat(step(merge(45 + 10 * turn, 65 + 10 * turn, mode))).containsKey(proof);
        assertThat(step("DELETE FROM $t WHERE id % 7 = " + turn)).containsKey(proof);
    }

    private void rewrite(int formatVersion) throws IOException {
        String deletes =
                "CALL system.rewrite_position_delete_files(table => '$t', options => map('rewrite-all', 'true'))";
        if (formatVersion == 2) {
            assertThat(step(deletes)).containsKey("removed-position-delete-files");
        } else {
            // Spark finds nothing to do where all deletes are vectors.
            sql(deletes);
        }
        assertThat(step("CALL system.rewrite_manifests(table => '$t')")).containsKey("manifests-replaced");
        assertThat(step(COMPACT)).containsKey("deleted-data-files");
        expire();
        step("DELETE FROM $t WHERE id % 7 = 2");
    }

    /** First while no job runs, so that the resume point is sure to be gone, and then in a race with one. */
    private void compactAndExpire() throws Exception {
        for (int turn = 0; turn < 2; turn++) {
            sql("DELETE FROM $t WHERE id % 7 = " + (3 + turn));
            sql(COMPACT);
            expire();
            if (turn == 0) {
                assertThat(source().snapshot(TargetRows.recorded(target()))).isNull();
                // A file may expire while it is being read.
                job = follow(SyncJobs.restarting());
            }
            awaitEqual("compaction and expiry");
        }
        step(merge(85, 95, "after the expiry"));
        SyncJobs.cancel(job);
    }

    private void expire() throws IOException {
        sql("CALL system.expire_snapshots(table => '$t', older_than => TIMESTAMP '2999-01-01', retain_last => 1)");
        assertThat(source().snapshots()).hasSize(1);
    }

    /** Runs a statement that commits, waits for the target, and returns the summary of the new snapshot. */
    private Map<String, String> step(String statement) throws IOException {
        Snapshot before = source().currentSnapshot();
        sql(statement);
        assertThat(source().currentSnapshot()).as(statement).isNotEqualTo(before);
        awaitEqual(statement);
        return source().currentSnapshot().summary();
    }

    private void awaitEqual(String after) {
        Table source = source();
        SyncJobs.await(
                job,
                () -> Objects.equals(
                        TargetRows.recorded(target()), source.currentSnapshot().snapshotId()));
        assertThat(TargetRows.rows(target()))
                .as("after %s", after)
                .isNotEmpty()
                .isEqualTo(TargetRows.plain(Rows.of(source)));
    }

    /** Deletes, updates and inserts. An update moves its row to another day. */
    private static String merge(int from, int to, String note) {
        return """
                MERGE INTO $t t USING (%s) s ON t.id = s.id
                WHEN MATCHED AND s.id %% 5 = 0 THEN DELETE
                WHEN MATCHED THEN UPDATE SET note = s.note, amount = t.amount + 1, ts = t.ts + INTERVAL 1 DAY
                WHEN NOT MATCHED THEN INSERT *""".formatted(orders(from, to, note));
    }

    /** Rows over three days. */
    private static String orders(int from, int to, String note) {
        return """
                SELECT id, timestamp_seconds(1767225600 + id %% 3 * 86400 + id) AS ts,
                CAST(id / 4 AS DECIMAL(9, 2)) AS amount, IF(id %% 4 = 1, NULL, '%s') AS note FROM range(%s, %s, 1, 1)""".formatted(note, from, to);
    }

    private void sql(String statement) throws IOException {
        spark.sql(statement.replace("$t", name));
    }

    private Table source() {
        return FastLocalFileSystem.tables().load(from().toString());
    }
}

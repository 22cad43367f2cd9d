package dev.lakeferry.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.FastLocalFileSystem;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.parquet.example.data.simple.SimpleGroupFactory;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What owners do to a source in the ordinary run of things needs no person, and each stop has a remedy that works. */
class SyncOrdinaryWorkTest extends SyncTestBase {

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aColumnIsAddedFilledAndMadeRequiredBetweenTwoRuns(boolean withCompactionOnTheWay) {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        source.table()
                .updateSchema()
                .addColumn("grade", Types.IntegerType.get())
                .commit();
        if (withCompactionOnTheWay) {
            source.append(10, 12);
            source.compact();
        }
        source.copyOnWrite(row -> row.copy("grade", 1));
        source.table()
                .updateSchema()
                .allowIncompatibleChanges()
                .requireColumn("grade")
                .commit();

        assertSyncs(source);
    }

    @Test
    void aBadRowOnTheWayThatTheSourceHasSinceMendedStopsNothing() {
        var source = TestTable.create(from(), TestTable.KEYLESS_ORDERS, 2);
        source.append(0, 10);
        assertSyncs(source, tables().key("amount"));
        source.append(List.of(source.row(50L)));
        assertFails(this::sync, "no value in key column 'amount'", "Mend or delete that row");

        source.compact();
        source.copyOnWrite(row -> row.getField("amount") == null ? null : row);

        sync();
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void aReplaceThatClearsTheIdentifierFieldsLeavesTheTargetItsKey() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        FastLocalFileSystem.tables()
                .buildTable(from().toString(), TestTable.KEYLESS_ORDERS)
                .replaceTransaction()
                .commitTransaction();
        source.table().refresh();
        source.append(5, 20);

        assertThat(status().problem()).isNull();
        assertSyncs(source);
        assertSyncs(source, tables().resync());
        assertThat(target().primaryKeys()).containsExactly("id");
    }

    @Test
    void statusGivesTheReasonsOfTheSourceThatStopASync() {
        var schema = new Schema(
                List.of(
                        Types.NestedField.required(1, "id", Types.IntegerType.get()),
                        Types.NestedField.required(2, "code", Types.StringType.get())),
                Set.of(1));
        var source = TestTable.create(from(), schema, 2);
        source.append(List.of(source.row(1, "a")));
        assertSyncs(source);

        source.table().updateSchema().setIdentifierFields("code").commit();
        assertSameStop("identifier fields are now [code]", "--key");
        assertSyncs(source, tables().key("id"));

        source.table().updateSchema().updateColumn("id", Types.LongType.get()).commit();
        assertSameStop("column 'id' changed from int to long", "new target");
    }

    private void assertSameStop(String... words) {
        assertFails(this::sync, words);
        SyncStatus status = status();
        assertThat(status.problem()).contains(words);
        assertThat(status.upToDate()).isFalse();
    }

    @Test
    void aRunningJobOutlivesACompactionAndAnExpiryBackToBack() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        JobClient job = follow(SyncJobs.restarting());
        for (long id = 10; id < 13; id++) {
            source.append(id, id + 1);
            source.deleteIds(id - 10);
            source.compact();
            source.expireAllButHead();
            SyncJobs.awaitEqual(job, source, to());
        }
        SyncJobs.cancel(job);
        assertThat(TargetRows.rows(target())).isEqualTo(TargetRows.plain(source.rows()));
    }

    @Test
    void anOlderMetadataFileDoesNotTakeTheTargetBack() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        source.append(10, 20);
        assertSyncs(source);

        assertFails(() -> sync(between(from().resolve("metadata/v2.metadata.json"), to())), "older than the target");
    }

    @Test
    void anAliasThatTheNameMappingGainsReloadsTheOldRows() throws Exception {
        var schema = new Schema(
                Types.NestedField.optional(1, "id", Types.LongType.get()),
                Types.NestedField.optional(2, "amount", Types.LongType.get()));
        var source = TestTable.create(from(), schema, 2);
        Path file = folder.resolve("imported.parquet");
        var type = MessageTypeParser.parseMessageType("message m { optional int64 id; optional int64 Amount; }");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(file))
                .withType(type)
                .build()) {
            writer.write(
                    new SimpleGroupFactory(type).newGroup().append("id", 1L).append("Amount", 7L));
        }
        source.table()
                .updateProperties()
                .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(MappingUtil.create(schema)))
                .commit();
        source.table()
                .newAppend()
                .appendFile(DataFiles.builder(PartitionSpec.unpartitioned())
                        .withPath(file.toString())
                        .withFileSizeInBytes(Files.size(file))
                        .withRecordCount(1)
                        .build())
                .commit();
        sync();
        assertThat(TargetRows.rows(target())).containsExactly("[1, null]");

        source.table()
                .updateProperties()
                .set(
                        TableProperties.DEFAULT_NAME_MAPPING,
                        "[{\"field-id\":1,\"names\":[\"id\"]},{\"field-id\":2,\"names\":[\"amount\",\"Amount\"]}]")
                .commit();

        assertThat(status().upToDate()).isFalse();
        assertThat(syncForNotices()).contains("anew", "name mapping");
        assertThat(TargetRows.rows(target())).containsExactly("[1, 7]");
    }

    @Tag("slow")
    @Test
    void aFaultThatCannotPassFailsAJobThatWouldRestartForEver() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        JobClient job = follow(SyncJobs.restarting());
        SyncJobs.awaitEqual(job, source, to());

        Files.move(from(), folder.resolve("gone"));

        assertThatThrownBy(() -> job.getJobExecutionResult().get())
                .hasStackTraceContaining("Cannot find an Iceberg table at " + from());
    }
}

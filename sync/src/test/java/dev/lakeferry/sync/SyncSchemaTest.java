package dev.lakeferry.sync;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.testing.RandomRecords;
import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.TargetSchema;
import dev.lakeferry.sync.internal.table.TargetState;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.SyncTestBase;
import dev.lakeferry.sync.testing.TargetRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SyncSchemaTest extends SyncTestBase {
    private static final Types.StructType POINT =
            Types.StructType.of(required(11, "x", Types.IntegerType.get()), optional(12, "y", Types.FloatType.get()));
    private static final Schema NESTED = new Schema(
            List.of(
                    required(1, "id", Types.IntegerType.get()),
                    required(2, "a", Types.StringType.get()),
                    optional(3, "b", Types.DecimalType.of(5, 1)),
                    optional(4, "point", POINT),
                    optional(
                            5,
                            "path",
                            Types.ListType.ofRequired(
                                    6,
                                    Types.StructType.of(
                                            required(21, "x", Types.IntegerType.get()),
                                            optional(22, "y", Types.FloatType.get())))),
                    optional(
                            7,
                            "counts",
                            Types.MapType.ofRequired(8, 9, Types.IntegerType.get(), Types.IntegerType.get()))),
            Set.of(1));

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRunningJobFollowsEachKindOfChangeWithNoRestart(boolean keyed) throws Exception {
        var source = TestTable.create(from(), keyed ? NESTED : new Schema(NESTED.columns()), 3);
        List<Consumer<UpdateSchema>> changes = List.of(
                change -> change.addColumn("c", Types.StringType.get()).addColumn("point", "z", Types.LongType.get()),
                change -> change.renameColumn("a", "b").renameColumn("b", "a").renameColumn("path.element.y", "w"),
                change -> change.updateColumn("a", Types.DecimalType.of(30, 1))
                        .updateColumn("point.y", Types.DoubleType.get())
                        .updateColumn("path.element.x", Types.LongType.get())
                        .updateColumn("counts.value", Types.LongType.get()),
                change -> change.makeColumnOptional("b")
                        .makeColumnOptional("point.x")
                        .makeColumnOptional("path.element.x"),
                change -> change.moveFirst("c").moveFirst("point.z").moveFirst("path.element.w"),
                change -> change.deleteColumn("c").addColumn("c", Types.IntegerType.get()),
                change -> change.deleteColumn("point.y").addColumn("point", "y", Types.StringType.get()),
                change -> change.renameColumn("id", "number").updateColumnDoc("b", "Changed"),
                change -> change.addRequiredColumn("d", Types.IntegerType.get(), Literal.of(7)),
                change -> change.addColumn("point", "e", Types.IntegerType.get(), null, Literal.of(8)),
                change -> change.deleteColumn("path.element.x"));
        int[] next = {0};
        Runnable append = () -> {
            List<Record> rows = RandomRecords.of(source.table().schema(), 20, next[0]);
            rows.forEach(row -> row.setField(source.table().schema().findColumnName(1), next[0]++));
            source.append(rows);
        };
        append.run();
        JobClient job = follow();
        for (Consumer<UpdateSchema> change : changes) {
            UpdateSchema update = source.table().updateSchema();
            change.accept(update);
            update.commit();
            for (int step = 0; step < 2; step++) {
                SyncJobs.awaitEqual(job, source, to());
                assertThat(TargetRows.rows(target()))
                        .as("after change %s", changes.indexOf(change))
                        .isEqualTo(TargetRows.plain(source.rows()));
                if (step == 0) {
                    append.run();
                }
            }
            assertThat(target().rowType().getFieldNames())
                    .isEqualTo(source.table().schema().columns().stream()
                            .map(Types.NestedField::name)
                            .toList());
        }
        SyncJobs.cancel(job);
        assertThat(target().rowType().getField("b").description()).isEqualTo("Changed");
        assertEqual(verify());
    }

    @Test
    void aDefaultIsLoadedAlsoIfTheRunThatAddedItsColumnDied() throws IOException {
        var source = TestTable.create(from(), TestTable.ORDERS, 3);
        source.append(0, 5);
        assertSyncs(source);
        source.table()
                .updateSchema()
                .addColumn("level", Types.IntegerType.get(), Literal.of(3))
                .commit();
        TargetSchema.follow(
                TableAccess.folder(to().toString(), Map.of()),
                target(),
                TargetState.of(target()),
                MirroredColumns.of(source.table(), SyncDefinition.whole()),
                source.table());

        assertSyncs(source);
        assertThat(TargetRows.rows(target())).allMatch(row -> row.endsWith(", 3]"));
    }

    @Test
    void aChangeToAKeyOrPartitionColumnStopsTheJobBeforeItWrites() {
        var source = TestTable.create(
                from(),
                TestTable.KEYLESS_ORDERS,
                PartitionSpec.builderFor(TestTable.ORDERS).identity("region").build(),
                2);
        source.append(0, 5);
        assertSyncs(source, tables().key("region", "amount"));
        source.append(5, 6);

        source.table().updateSchema().renameColumn("region", "area").commit();
        assertFails(this::sync, "column 'region' was renamed to 'area'", "partition column", "new target");
        source.table()
                .updateSchema()
                .renameColumn("area", "region")
                .updateColumn("amount", Types.LongType.get())
                .commit();
        assertFails(this::sync, "column 'amount' changed from int to long", "key column");
        source.table().updateSchema().deleteColumn("amount").commit();
        assertFails(this::sync, "column 'amount' was dropped");

        assertThat(target().schema().id()).isZero();
        assertThat(TargetRows.rows(target())).hasSize(5);
    }

    @Test
    void newIdentifierFieldsStopTheJobUnlessTheKeyIsNamed() {
        var source = TestTable.orders(from());
        source.append(0, 5);
        assertSyncs(source);
        source.table()
                .updateSchema()
                .allowIncompatibleChanges()
                .requireColumn("amount")
                .setIdentifierFields("amount")
                .commit();
        source.append(5, 6);

        assertFails(this::sync, "identifier fields are now [amount]", "--key");
        assertSyncs(source, tables().key("id"));
        source.append(6, 7);
        assertSyncs(source);
    }

    @Test
    void aColumnThatComesBackWithItsValuesIsLoadedAgain() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 5);
        List<String> withNotes = TargetRows.plain(source.rows());
        Path before = Files.copy(from().resolve("metadata/v2.metadata.json"), folder.resolve("metadata.json"));
        assertSyncs(source);
        source.table().updateSchema().deleteColumn("note").commit();
        assertThat(status().upToDate()).isFalse();
        assertSyncs(source);

        between(before, to()).build().follow().await();
        assertThat(TargetRows.rows(target())).isEqualTo(withNotes);
    }

    @Test
    void aNewColumnThatOldFilesHoldUnderANameMappingIsLoaded() throws IOException {
        var source = TestTable.create(from(), new Schema(optional(1, "id", Types.LongType.get())), 2);
        MessageType withoutIds =
                MessageTypeParser.parseMessageType("message m { optional int64 id; optional int32 level; }");
        Path file = folder.resolve("imported.parquet");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(file))
                .withType(withoutIds)
                .build()) {
            writer.write(new SimpleGroup(withoutIds).append("id", 1L).append("level", 7));
        }
        source.table()
                .updateProperties()
                .set(
                        TableProperties.DEFAULT_NAME_MAPPING,
                        NameMappingParser.toJson(
                                MappingUtil.create(source.table().schema())))
                .commit();
        source.table()
                .newAppend()
                .appendFile(DataFiles.builder(source.table().spec())
                        .withPath(file.toString())
                        .withFileSizeInBytes(Files.size(file))
                        .withRecordCount(1)
                        .build())
                .commit();
        sync();
        assertThat(TargetRows.rows(target())).containsExactly("[1]");

        source.table()
                .updateSchema()
                .addColumn("level", Types.IntegerType.get())
                .commit();
        sync();
        assertThat(TargetRows.rows(target())).containsExactly("[1, 7]");
    }

    @Test
    void wideningAFilteredColumnJudgesTheOldRowsAgain() {
        var source = TestTable.create(from(), new Schema(optional(1, "f", Types.FloatType.get())), 2);
        source.append(List.of(source.row(0.1f)));
        sync(tables().where("f > 0.1"));
        assertThat(TargetRows.rows(target())).isEmpty();

        source.table().updateSchema().updateColumn("f", Types.DoubleType.get()).commit();
        assertSyncs(source, tables().where("f > 0.1"));
    }

    @Test
    void aSelectedColumnThatWasDroppedAndAddedAgainNeedsResync() {
        var source = TestTable.orders(from());
        source.append(0, 1);
        sync(tables().columns("id", "note"));
        source.table()
                .updateSchema()
                .deleteColumn("note")
                .addColumn("note", Types.IntegerType.get())
                .commit();

        assertFails(() -> sync(tables().columns("id", "note")), "column 'note'", "--resync");
        sync(tables().columns("id", "note").resync());
        assertThat(TargetRows.rows(target())).containsExactly("[0, null]");
    }
}

package dev.lakeferry.source.internal.plan;

import static org.apache.iceberg.expressions.Expressions.alwaysTrue;
import static org.apache.iceberg.expressions.Expressions.bucket;
import static org.apache.iceberg.expressions.Expressions.day;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.expressions.Expressions.greaterThan;
import static org.apache.iceberg.expressions.Expressions.greaterThanOrEqual;
import static org.apache.iceberg.expressions.Expressions.in;
import static org.apache.iceberg.expressions.Expressions.isNull;
import static org.apache.iceberg.expressions.Expressions.lessThan;
import static org.apache.iceberg.expressions.Expressions.lessThanOrEqual;
import static org.apache.iceberg.expressions.Expressions.month;
import static org.apache.iceberg.expressions.Expressions.notEqual;
import static org.apache.iceberg.expressions.Expressions.notIn;
import static org.apache.iceberg.expressions.Expressions.ref;
import static org.apache.iceberg.expressions.Expressions.startsWith;
import static org.apache.iceberg.expressions.Expressions.truncate;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.LocalRead;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Term;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Statistics that writers get wrong, or that a change of the table has made stale, hide no row. */
class StatisticsTest {
    private static final UUID LOW = UUID.fromString("30000000-0000-0000-0000-000000000000");
    private static final UUID HIGH = UUID.fromString("b0000000-0000-0000-0000-000000000000");
    private static final LocalDate FEBRUARY = LocalDate.of(2026, 2, 1);

    @TempDir
    Path folder;

    private TestTable table;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void uuidsAreFoundAndSortAsTheirText(boolean partitioned) {
        create(Types.UUIDType.get(), partitioned ? ref("x") : null);
        append(LOW, HIGH);

        assertThat(ids(equal("x", LOW))).containsExactly(0L);
        assertThat(ids(in("x", HIGH, new UUID(0, 0)))).containsExactly(1L);
        assertThat(ids(greaterThan("x", LOW))).containsExactly(1L);
        assertThat(ids(lessThan("x", HIGH))).containsExactly(0L);
    }

    @ParameterizedTest
    @CsvSource({"float, false", "double, false", "double, true"})
    void bothZerosAreZero(String type, boolean partitioned) {
        create(Types.fromPrimitiveString(type), partitioned ? ref("x") : null);
        List<Object> zeros = type.equals("float") ? List.of(-0.0f, 0.0f) : List.of(-0.0, 0.0);
        table.append(List.of(table.row(0L, zeros.get(0))));
        table.append(List.of(table.row(1L, zeros.get(1))));

        for (double zero : new double[] {0.0, -0.0}) {
            assertThat(List.of(
                            greaterThanOrEqual("x", zero),
                            lessThanOrEqual("x", zero),
                            equal("x", zero),
                            in("x", zero, 7.0)))
                    .allSatisfy(filter -> assertThat(ids(filter)).containsExactly(0L, 1L));
            assertThat(List.of(greaterThan("x", zero), lessThan("x", zero), notEqual("x", zero), notIn("x", zero, 7.0)))
                    .allSatisfy(filter -> assertThat(ids(filter)).isEmpty());
        }
    }

    @Test
    void nullFailsAComparisonWithAValueBeyondTheTypesRange() {
        create(Types.IntegerType.get(), null);
        append(null, 1);

        assertThat(ids(greaterThan("x", -(1L << 40)))).containsExactly(1L);
    }

    @Test
    void aFieldOfANullStructIsNullThoughNoNullWasCounted() {
        var geo = Types.StructType.of(optional(3, "lat", Types.DoubleType.get()));
        create(geo, null);
        DataFile file = write(GenericRecord.create(geo).copy("lat", 59.9), null);
        commit(file, new Metrics(2L, null, Map.of(3, 1L), Map.of(3, 0L), Map.of(3, 0L)));

        assertThat(ids(isNull("x.lat"))).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "identity", "bucket", "day", "month"})
    void datesThatBecameTimestampsAreFound(String transform) throws IOException {
        create(
                Types.DateType.get(),
                Map.<String, Term>of(
                                "identity", ref("x"), "bucket", bucket("x", 64), "day", day("x"), "month", month("x"))
                        .get(transform));
        append(FEBRUARY.minusDays(1), FEBRUARY);
        // Iceberg's Java library cannot make this promotion yet, though it loads a table that had it.
        Path json = Path.of(
                ((HasTableOperations) table.table()).operations().current().metadataFileLocation());
        String promoted = SchemaParser.toJson(
                new Schema(1, schema(Types.TimestampType.withoutZone()).columns()));
        Files.writeString(
                json,
                Files.readString(json)
                        .replace("\"current-schema-id\":0", "\"current-schema-id\":1")
                        .replace("\"schemas\":[", "\"schemas\":[" + promoted + ","));

        assertThat(ids(greaterThanOrEqual("x", "2026-02-01T00:00:00"))).containsExactly(1L);
        assertThat(ids(equal("x", "2026-01-31T00:00:00"))).containsExactly(0L);
    }

    @Test
    void theBoundsOfAnImportedFileAreNotBelieved() {
        create(Types.TimestampType.withoutZone(), null);
        table.table()
                .updateProperties()
                .set(
                        TableProperties.DEFAULT_NAME_MAPPING,
                        NameMappingParser.toJson(
                                MappingUtil.create(table.table().schema())))
                .commit();
        // What an import records for a file in milliseconds.
        long millis = FEBRUARY.toEpochDay() * 86_400_000;
        commit(write(FEBRUARY.atStartOfDay()), bounds(1, Types.LongType.get(), millis, millis));

        assertThat(ids(greaterThan("x", "2026-01-01T00:00:00"))).containsExactly(0L);
    }

    @Test
    void anUpperBoundThatWasCutButNotRaisedHidesNoText() {
        create(Types.StringType.get(), null);
        commit(write("north-east"), bounds(1, Types.StringType.get(), "nor", "nor"));

        assertThat(List.of(equal("x", "north-east"), greaterThan("x", "north"), startsWith("x", "north")))
                .allSatisfy(filter -> assertThat(ids(filter)).containsExactly(0L));
        assertThat(read(equal("x", "south")).splits()).isEmpty();
    }

    @Test
    void boundsInAnotherOrderHideNoRowAndNoEqualityDelete() {
        create(Types.LongType.get(), null);
        // What is recorded for an unsigned 32-bit column.
        commit(write(5L, 4_000_000_000L), bounds(2, Types.LongType.get(), 5L, -294_967_296L));
        assertThat(ids(greaterThan("x", 10L))).containsExactly(1L);

        table.delta(List.of(), table.equalityDeletes(List.of(table.row(0L, 5L)), "x"));
        assertThat(ids(alwaysTrue())).containsExactly(1L);
    }

    @Test
    void floatBoundsCountOnlyWhereNansWereCounted() {
        create(Types.DoubleType.get(), null);
        // A row group that holds NaN has no bounds, so those of the file are the other groups'.
        commit(write(1.0, Double.NaN, 9.0), bounds(3, Types.DoubleType.get(), 1.0, 1.0));
        table.append(List.of(table.row(3L, 2.0)));

        assertThat(ids(greaterThan("x", 5.0))).containsExactly(2L);
        assertThat(read(greaterThan("x", 5.0)).splits().get(0).tasks()).hasSize(1);
    }

    @Test
    void theSmallestIntegerIsFoundInThePartitionThatItsTruncationOverflowedTo() {
        create(Types.IntegerType.get(), truncate("x", 10));
        append(Integer.MIN_VALUE, 5);

        assertThat(ids(lessThan("x", 0))).containsExactly(0L);
    }

    @Test
    void partitionsPruneFilesThatHaveNoMetrics() {
        create(Types.TimestampType.withoutZone(), day("x"));
        table.table().updateSpec().addField(bucket("id", 64)).commit();
        table.writing(FileFormat.AVRO);
        append(
                FEBRUARY.atTime(1, 0),
                FEBRUARY.atTime(2, 0),
                FEBRUARY.plusDays(5).atStartOfDay(),
                null);

        assertThat(List.of(
                        greaterThan("x", "2026-02-03T00:00:00"),
                        equal("id", 1L),
                        isNull("x"),
                        equal(day("x"), "2026-02-06")))
                .allSatisfy(
                        filter -> assertThat(read(filter).splits().stream().flatMap(split -> split.tasks().stream()))
                                .hasSize(1));
    }

    private static Schema schema(Type type) {
        return new Schema(required(1, "id", Types.LongType.get()), optional(2, "x", type));
    }

    private void create(Type type, Term partition) {
        table = TestTable.create(folder, schema(type), 3);
        if (partition != null) {
            table.table().updateSpec().addField(partition).commit();
        }
    }

    private List<Record> rows(Object... values) {
        return IntStream.range(0, values.length)
                .mapToObj(i -> table.row((long) i, values[i]))
                .toList();
    }

    private void append(Object... values) {
        table.append(rows(values));
    }

    private DataFile write(Object... values) {
        return table.write(rows(values)).get(0);
    }

    private static Metrics bounds(long rows, Type type, Object lower, Object upper) {
        return new Metrics(
                rows,
                null,
                Map.of(2, rows),
                Map.of(2, 0L),
                null,
                Map.of(2, Conversions.toByteBuffer(type, lower)),
                Map.of(2, Conversions.toByteBuffer(type, upper)));
    }

    private void commit(DataFile file, Metrics metrics) {
        table.table()
                .newAppend()
                .appendFile(DataFiles.builder(table.table().spec())
                        .copy(file)
                        .withMetrics(metrics)
                        .build())
                .commit();
    }

    private LocalRead read(Expression filter) {
        return new LocalRead(table, settings -> settings.filter = filter);
    }

    private List<Long> ids(Expression filter) {
        return read(filter).ids().stream().sorted().toList();
    }
}

package dev.lakeferry.source.internal.format;

import static dev.lakeferry.source.internal.format.TestFile.assertSame;
import static dev.lakeferry.source.internal.format.TestFile.projection;
import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.internal.type.ColumnException;
import dev.lakeferry.source.model.FlinkTypes;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.source.testing.RandomRecords;
import java.io.IOException;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(names = {"PARQUET", "ORC", "AVRO"})
class FileReadersTest {
    private static final List<Record> RECORDS = RandomRecords.of(ALL_TYPES, 1500, 1);
    private static final Map<FileFormat, TestFile> FILES = new EnumMap<>(FileFormat.class);

    @Parameter
    FileFormat format;

    private TestFile file() throws IOException {
        if (!FILES.containsKey(format)) {
            FILES.put(format, TestFile.write(format, ALL_TYPES, RECORDS));
        }
        return FILES.get(format);
    }

    @Test
    void everyTypeArrivesAsWritten() throws IOException {
        assertSame(file().read(ALL_TYPES), RECORDS);
        assertSame(file().read(new Projection(ALL_TYPES, null, TimeMapping.MICROS, Expressions.alwaysTrue())), RECORDS);
    }

    @Test
    void rowsSurviveFlinksCopyAndItsSerializer() throws IOException {
        RowDataSerializer serializer = InternalTypeInfo.of(FlinkTypes.rowType(ALL_TYPES, TimeMapping.MILLIS))
                .toRowSerializer();
        List<RowData> held = new ArrayList<>();
        List<RowData> copied = new ArrayList<>();
        List<RowData> shipped = new ArrayList<>();
        var bytes = new DataOutputSerializer(1024);
        for (RowBatch batch : TestFile.batches(file().whole(), projection(ALL_TYPES), RowPositions.ALL)) {
            for (int i = 0; i < batch.size(); i++) {
                RowData row = batch.row(i);
                assertThat(row.getRowKind()).isEqualTo(RowKind.INSERT);
                row.setRowKind(RowKind.DELETE);
                held.add(row);
                copied.add(serializer.copy(row));
                bytes.clear();
                serializer.serialize(row, bytes);
                shipped.add(serializer.deserialize(new DataInputDeserializer(bytes.getCopyOfBuffer())));
            }
            batch.recycle();
        }
        for (List<RowData> rows : List.of(held, copied, shipped)) {
            assertThat(rows).allMatch(row -> row.getRowKind() == RowKind.DELETE);
            assertSame(
                    rows.stream()
                            .map(RecordConverter.converter(ALL_TYPES, TimeMapping.MILLIS))
                            .toList(),
                    RECORDS);
        }
    }

    @Test
    void slicesCutAnywhereGiveEachWantedRowOnceAtItsPosition() throws IOException {
        var random = new Random(2);
        long length = file().file().getLength();
        int mostSlicesWithRows = 0;
        for (double share : new double[] {1, 0.99, 0.5, 0.002, 0}) {
            var wanted = new TreeSet<Long>();
            LongStream.range(random.nextInt(700), RECORDS.size())
                    .filter(p -> random.nextDouble() < share)
                    .forEach(wanted::add);
            long[] cuts = LongStream.concat(LongStream.of(0, length), random.longs(6, 0, length))
                    .sorted()
                    .toArray();
            List<TestFile.Row> rows = new ArrayList<>();
            int slicesWithRows = 0;
            for (int i = 1; i < cuts.length; i++) {
                FileSlice slice = file().slice(cuts[i - 1], cuts[i]);
                slicesWithRows +=
                        rows.addAll(TestFile.rows(slice, projection(ALL_TYPES), TestFile.only(wanted))) ? 1 : 0;
            }
            assertThat(rows.stream().map(TestFile.Row::position).toList()).isEqualTo(List.copyOf(wanted));
            assertSame(
                    TestFile.records(rows),
                    wanted.stream().map(p -> RECORDS.get(p.intValue())).toList());
            mostSlicesWithRows = Math.max(mostSlicesWithRows, slicesWithRows);
        }
        assertThat(mostSlicesWithRows).isGreaterThan(1);
    }

    @Test
    void aCutAtAnyByteOfASmallFileLosesAndRepeatsNothing() throws IOException {
        Schema schema = ALL_TYPES.select("id");
        TestFile file = TestFile.write(format, schema, RandomRecords.of(schema, 3, 3));
        long length = file.file().getLength();
        for (long cut = 0; cut <= length; cut++) {
            var rows = new ArrayList<>(TestFile.rows(file.slice(0, cut), projection(schema), RowPositions.ALL));
            rows.addAll(TestFile.rows(file.slice(cut, length), projection(schema), RowPositions.ALL));
            assertThat(rows).extracting(TestFile.Row::position).containsExactly(0L, 1L, 2L);
        }
    }

    @Test
    void unwantedPartsOfTheFileAreNotRead() throws IOException {
        TestFile large = TestFile.large(format);
        var all = new CountingFile(large.file());
        var last = new CountingFile(large.file());
        List<Record> records = new TestFile(all, format, large.rowCount()).read(TestFile.NOISE);
        var rows = TestFile.rows(
                new TestFile(last, format, large.rowCount()).whole(),
                projection(TestFile.NOISE),
                TestFile.only(new TreeSet<>(Set.of(1499L))));
        assertSame(TestFile.records(rows), records.subList(1499, 1500));
        assertThat(last.bytesRead).isLessThan(all.bytesRead / 2);
        assertThat(last.open).isZero();
    }

    @Test
    void projectionsNestedOrEmptyMatchIceberg() throws IOException {
        for (Set<Integer> ids : List.of(Set.of(14, 3), Set.of(33, 36, 6), Set.of(31), Set.of(38, 40))) {
            Schema schema = TypeUtil.select(ALL_TYPES, ids);
            assertSame(file().read(schema), file().readWithIceberg(schema));
        }
        assertThat(TestFile.rows(file().whole(), projection(new Schema()), RowPositions.ALL))
                .extracting(TestFile.Row::position)
                .isEqualTo(LongStream.range(0, RECORDS.size()).boxed().toList());
    }

    @Test
    void aTimeBelowAMillisecondIsRefusedUnlessReadAsMicrosOrUnwanted() throws IOException {
        Schema schema = ALL_TYPES.select("time", "times");
        LocalTime fine = LocalTime.of(1, 2, 3, 4_005_000);
        Record empty = GenericRecord.create(schema);
        List<Record> records = List.of(empty, empty.copy("time", fine), empty.copy("times", List.of(fine)));
        TestFile file = TestFile.write(format, schema, records);
        assertThatThrownBy(() -> file.read(schema.select("time")))
                .isInstanceOf(ColumnException.class)
                .hasMessageContainingAll("'time'", "01:02:03.004005", "timeAsMicros()", "--time-as-micros");
        assertThatThrownBy(() -> file.read(schema.select("times"))).hasMessageContaining("'times.element'");
        assertSame(file.read(new Projection(schema, null, TimeMapping.MICROS, Expressions.alwaysTrue())), records);
        assertThat(TestFile.rows(file.whole(), projection(schema), TestFile.only(new TreeSet<>(Set.of(0L)))))
                .hasSize(1);
    }

    @Test
    void hugeValuesComeInSmallBatches() throws IOException {
        Schema schema = new Schema(
                optional(1, "flat", Types.StringType.get()),
                optional(2, "nested", Types.ListType.ofRequired(3, Types.StringType.get())));
        String huge = "x".repeat(400_000);
        List<Record> records = IntStream.range(0, 30)
                .<Record>mapToObj(i -> GenericRecord.create(schema).copy("flat", huge + i, "nested", List.of(huge)))
                .toList();
        TestFile file = TestFile.write(format, schema, records, Map.of());
        for (String column : List.of("flat", "nested")) {
            assertThat(TestFile.batches(file.whole(), projection(schema.select(column)), RowPositions.ALL))
                    .allMatch(batch -> batch.size() <= 11);
        }
        assertThat(file.read(schema).equals(records)).isTrue();
    }

    @Test
    void aFileThatIsCutShortIsAnErrorThatNamesItAndLeavesNothingOpen() throws IOException {
        byte[] bytes = file().bytes();
        for (int length : new int[] {0, 3, bytes.length / 2, bytes.length - 1}) {
            var torn = new CountingFile(new InMemoryInputFile("memory:torn", Arrays.copyOf(bytes, length)));
            assertThatThrownBy(() -> new TestFile(torn, format, RECORDS.size()).read(ALL_TYPES), "cut at %s", length)
                    .isInstanceOf(Refusal.class)
                    .hasMessageStartingWith("Cannot read file memory:torn");
            assertThat(torn.open).isZero();
        }
    }

    @Test
    void typesWithNoFlinkTwinAreCarried() throws IOException {
        Schema schema = new Schema(ALL_TYPES.findField("id"), optional(99, "later", Types.UnknownType.get()));
        assertThat(file().read(schema)).hasSize(RECORDS.size()).allMatch(record -> record.get(1) == null);
    }

    private static final class CountingFile implements InputFile {
        private final InputFile file;
        long bytesRead;
        int open;

        CountingFile(InputFile file) {
            this.file = file;
        }

        @Override
        public long getLength() {
            return file.getLength();
        }

        @Override
        public String location() {
            return file.location();
        }

        @Override
        public boolean exists() {
            return true;
        }

        @Override
        public SeekableInputStream newStream() {
            SeekableInputStream stream = file.newStream();
            open++;
            return new SeekableInputStream() {
                @Override
                public long getPos() throws IOException {
                    return stream.getPos();
                }

                @Override
                public void seek(long position) throws IOException {
                    stream.seek(position);
                }

                @Override
                public int read() throws IOException {
                    bytesRead++;
                    return stream.read();
                }

                @Override
                public int read(byte[] bytes, int offset, int length) throws IOException {
                    int count = stream.read(bytes, offset, length);
                    bytesRead += count;
                    return count;
                }

                @Override
                public void close() {
                    open--;
                }
            };
        }
    }
}

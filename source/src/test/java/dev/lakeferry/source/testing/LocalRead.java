package dev.lakeferry.source.testing;

import dev.lakeferry.source.TestSettings;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.plan.ScanCursorSerializer;
import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.internal.rows.SplitRows;
import dev.lakeferry.source.internal.rows.TaskBatch;
import dev.lakeferry.source.internal.scan.ScanPlanner;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.model.IcebergSplit;
import dev.lakeferry.source.model.IcebergSplit.Resume;
import dev.lakeferry.source.model.SplitPage;
import dev.lakeferry.source.model.SplitSerializer;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TimeMapping;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/** Runs the planner and the readers with no Flink, and restores both from their stored bytes at random points. */
public final class LocalRead {
    /** One emitted record. */
    public record Emitted(RowKind kind, Record row) {
        @Override
        public String toString() {
            return kind.shortString() + Rows.text(row);
        }
    }

    private final SourceSpec spec;
    private final Random random = new Random(1);
    private ScanCursor cursor;

    public LocalRead(TableAddress table, Consumer<TestSettings> setUp) {
        this(settings(setUp).resolve(table));
    }

    private static TestSettings settings(Consumer<TestSettings> setUp) {
        var settings = new TestSettings();
        settings.time = TimeMapping.MICROS;
        setUp.accept(settings);
        return settings;
    }

    public LocalRead(SourceSpec spec) {
        this.spec = spec;
        cursor = ScanCursor.fresh(spec.tableUuid());
    }

    public LocalRead(TestTable table, Consumer<TestSettings> setUp) {
        this(TableAddress.at(table.location(), Map.of()), setUp);
    }

    /** The records up to the table's head or the read's end, as text. */
    public List<String> records() {
        return waves().stream().flatMap(List::stream).map(Emitted::toString).toList();
    }

    /** The ids, which are the first column, of the rows up to the table's head or the read's end. */
    public List<Long> ids() {
        return waves().stream()
                .flatMap(List::stream)
                .map(emitted -> emitted.row().get(0, Long.class))
                .toList();
    }

    /** The splits up to the table's head or the read's end. */
    public List<IcebergSplit> splits() {
        return plan().stream().flatMap(List::stream).toList();
    }

    private List<List<IcebergSplit>> plan() {
        List<List<IcebergSplit>> waves = new ArrayList<>();
        try {
            var cursors = new ScanCursorSerializer();
            for (SplitPage.Next next = SplitPage.Next.NOW; next == SplitPage.Next.NOW; ) {
                try (var planner = new ScanPlanner(spec, 2, new UnregisteredMetricsGroup())) {
                    SplitPage<IcebergSplit, ScanCursor> page = planner.next(cursor);
                    cursor = cursors.deserialize(cursors.getVersion(), cursors.serialize(page.cursor()));
                    next = page.next();
                    if (waves.isEmpty() || page.gate() != SplitPage.Gate.NONE) {
                        waves.add(new ArrayList<>());
                    }
                    waves.get(waves.size() - 1).addAll(page.splits());
                }
            }
            return waves;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The records up to the table's head or the read's end. Within a wave, the splits come in any order. */
    public List<List<Emitted>> waves() {
        try (var reads = new IcebergSplitReader(spec.address())) {
            List<List<Emitted>> result = new ArrayList<>();
            for (List<IcebergSplit> wave : plan()) {
                Collections.shuffle(wave, random);
                List<Emitted> emitted = new ArrayList<>();
                for (IcebergSplit split : wave) {
                    read(reads, split, emitted);
                }
                result.add(emitted);
            }
            return result;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void read(IcebergSplitReader reads, IcebergSplit split, List<Emitted> emitted) throws IOException {
        var splits = new SplitSerializer();
        // A delete by key leaves required columns null.
        Schema nullable = new Schema(spec.read().output().columns().stream()
                .map(Types.NestedField::asOptional)
                .toList());
        Function<RowData, Record> converter =
                RecordConverter.converter(nullable, spec.read().time());
        long stopAfter = split.resume().equals(Resume.START) ? 1 + random.nextInt(12) : -1;
        try (SplitRows rows =
                reads.open(splits.deserialize(splits.getVersion(), splits.serialize(split)), spec.read())) {
            for (TaskBatch batch = rows.next(); batch != null; batch = rows.next()) {
                while (batch.advance()) {
                    emitted.add(new Emitted(batch.row().getRowKind(), converter.apply(batch.row())));
                    if (--stopAfter == 0) {
                        read(reads, split.resumingAt(new Resume(batch.taskIndex(), batch.position() + 1, 0)), emitted);
                        return;
                    }
                }
                batch.recycle();
            }
        }
    }
}

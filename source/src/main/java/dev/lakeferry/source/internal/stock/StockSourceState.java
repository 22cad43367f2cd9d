package dev.lakeferry.source.internal.stock;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.lakeferry.common.ModifiedUtf8;
import dev.lakeferry.common.StateReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ScanTaskParser;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * Where one of iceberg-flink's sources stood: all of the table up to {@code lastSnapshotId} was emitted, but for
 * {@code splits}.
 *
 * @param following whether the source had begun to follow the table, which a bounded read never does
 * @param lastSnapshotId null if no snapshot was planned
 */
@Internal
public record StockSourceState(boolean following, @Nullable Long lastSnapshotId, List<StockSplit> splits) {
    /** The name of {@code StreamingMonitorFunction}'s list state. */
    public static final String MONITOR_STATE = "snapshot-id-state";
    /** The name of {@code StreamingReaderOperator}'s list state. */
    public static final String QUEUE_STATE = "splits";

    private static final int ENUMERATOR_VERSION = 2;
    private static final int SPLIT_VERSION = 3;
    private static final long NO_SNAPSHOT = -1;
    private static final int CLASS_NAME_OFFSET = 8;

    /** Whether this element of a list state is a split of the legacy source. */
    public static boolean isQueuedSplit(byte[] element) {
        byte[] name = LegacySplits.SPLIT_CLASS.getBytes(US_ASCII);
        int end = CLASS_NAME_OFFSET + name.length;
        return element.length >= end && Arrays.equals(element, CLASS_NAME_OFFSET, end, name, 0, name.length);
    }

    /** Reads the elements of the legacy source's two list states. */
    public static StockSourceState ofLegacy(List<byte[]> monitor, List<byte[]> queue) throws IOException {
        if (monitor.size() != 1 || monitor.get(0).length != Long.BYTES) {
            throw new IOException("The state '%s' is not one snapshot id.".formatted(MONITOR_STATE));
        }
        long snapshotId = ByteBuffer.wrap(monitor.get(0)).getLong();
        List<StockSplit> splits = new ArrayList<>();
        for (byte[] split : queue) {
            splits.add(LegacySplits.read(split));
        }
        return new StockSourceState(true, snapshotId == NO_SNAPSHOT ? null : snapshotId, splits);
    }

    /**
     * Whether a FLIP-27 enumerator's state is the stock source's. It has no mark, so this goes by its first fields: an
     * optional position of version 1, then the version of its splits.
     */
    public static boolean isEnumeratorState(int version, byte[] state) {
        var in = ByteBuffer.wrap(state);
        if (version != ENUMERATOR_VERSION || state.length < 1 + 3 * Integer.BYTES) {
            return false;
        }
        return switch (in.get()) {
            case 0 -> List.of(1, 2, SPLIT_VERSION).contains(in.getInt());
            case 1 -> in.getInt() == 1 && List.of(2, 10, 18).contains(in.getInt());
            default -> false;
        };
    }

    /** Reads the FLIP-27 source's enumerator state. The splits that its readers held go ahead of the enumerator's. */
    public static StockSourceState ofEnumerator(byte[] state, List<StockSplit> held) throws IOException {
        var in = new StateReader(state);
        boolean following = in.readBoolean();
        Long snapshotId = null;
        if (following) {
            in.readInt();
            var position = new StateReader(in.readBlob());
            snapshotId = position.readNullable(position::readLong);
        }
        int splitVersion = in.readInt();
        List<StockSplit> splits = new ArrayList<>(held);
        splits.addAll(in.readList(() -> {
            StockSplit split = split(splitVersion, in.readBlob());
            String status = in.readUTF();
            if (!status.equals("UNASSIGNED")) {
                throw new IOException(
                        "A pending split has the status '%s', which only a custom assigner gives.".formatted(status));
            }
            return split;
        }));
        in.readList(in::readInt);
        requireEnd(in);
        return new StockSourceState(following, snapshotId, splits);
    }

    /** Reads one of the FLIP-27 source's splits. */
    public static StockSplit split(int version, byte[] bytes) throws IOException {
        if (version != 2 && version != SPLIT_VERSION) {
            throw new IOException(
                    "Its Iceberg splits have version %s: this release reads 2 and 3, which Iceberg 1.11 and 1.12 write."
                            .formatted(version));
        }
        var in = new StateReader(bytes);
        int finishedSlices = in.readInt();
        long emittedRows = in.readLong();
        List<String> tasks = in.readList(() -> version == 2 ? in.readUTF() : ModifiedUtf8.decode(in.readBlob()));
        requireEnd(in);
        if (finishedSlices < 0 || finishedSlices >= tasks.size() || emittedRows < 0) {
            throw new IOException("A split of %s files stands at row %s of file %s."
                    .formatted(tasks.size(), emittedRows, finishedSlices));
        }
        List<StockSplit.Slice> slices = new ArrayList<>();
        boolean filtered = false;
        for (String json : tasks.subList(finishedSlices, tasks.size())) {
            FileScanTask task = ScanTaskParser.fromJson(json, true);
            slices.add(new StockSplit.Slice(task.spec(), task.file(), task.start(), task.length(), task.deletes()));
            filtered |=
                    !JsonUtil.parse(json, node -> node.path("residual-filter").asBoolean());
        }
        return new StockSplit(slices, emittedRows, filtered);
    }

    private static void requireEnd(StateReader in) throws IOException {
        if (in.available() > 0) {
            throw new IOException("The Iceberg source's state has %s bytes too many.".formatted(in.available()));
        }
    }
}

package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sync.internal.step.JavaBytes;
import dev.lakeferry.sync.internal.step.Signal;
import dev.lakeferry.sync.internal.step.TableProgress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.accumulators.Accumulator;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.accumulators.SimpleAccumulator;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.util.InstantiationUtil;

/** The job's accumulators, by which the client learns what it has done since it last started. */
@Internal
public final class JobCounters {
    private static final String ROWS = "lakeferry-rows";
    private static final String COPIED = "lakeferry-bytes-copied";
    private static final String DECODED = "lakeferry-bytes-decoded";
    private static final String TABLES = "lakeferry-tables";

    private final LongCounter rows = new LongCounter();
    private final LongCounter copied = new LongCounter();
    private final LongCounter decoded = new LongCounter();
    private final Latest tables = new Latest();

    /** The accumulators as the client reads them. */
    public record Values(long rows, long bytesCopied, long bytesDecoded, List<TableProgress> tables) {
        public static Values of(Map<String, Object> accumulators) throws IOException {
            byte[] tables = (byte[]) accumulators.getOrDefault(TABLES, new byte[0]);
            return new Values(
                    (Long) accumulators.getOrDefault(ROWS, 0L),
                    (Long) accumulators.getOrDefault(COPIED, 0L),
                    (Long) accumulators.getOrDefault(DECODED, 0L),
                    tables.length == 0 ? List.of() : JavaBytes.read(tables));
        }
    }

    /** Those of a job that found its tables so, and read nothing. */
    public static Map<String, Object> idle(List<TableProgress> tables) throws IOException {
        return Map.of(TABLES, InstantiationUtil.serializeObject(new ArrayList<>(tables)));
    }

    JobCounters(RuntimeContext context) {
        context.addAccumulator(ROWS, rows);
        context.addAccumulator(COPIED, copied);
        context.addAccumulator(DECODED, decoded);
        context.addAccumulator(TABLES, tables);
    }

    void add(Signal.Read read) {
        rows.add(read.rows());
        copied.add(read.copiedBytes());
        decoded.add(read.decodedBytes());
    }

    void setTables(byte[] progress) {
        tables.add(progress);
    }

    /** Holds the last value. Only one task has it. */
    private static final class Latest implements SimpleAccumulator<byte[]> {
        private static final long serialVersionUID = 1L;

        private volatile byte[] value = {};

        @Override
        public void add(byte[] next) {
            value = next;
        }

        @Override
        public byte[] getLocalValue() {
            return value;
        }

        @Override
        public void resetLocal() {
            value = new byte[0];
        }

        @Override
        public void merge(Accumulator<byte[], byte[]> other) {
            value = other.getLocalValue();
        }

        @Override
        public Latest clone() {
            var copy = new Latest();
            copy.value = value;
            return copy;
        }
    }
}

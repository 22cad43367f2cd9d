package dev.lakeferry.sync.internal.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.List;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple5;
import org.apache.flink.util.Collector;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.RowType;

/**
 * Reads one side's splits, each with the index of its comparison. It always adds the rows up into a checksum, and passes
 * them on only if asked, under a key that starts with that index and a space.
 */
@Internal
public final class ChecksumFunction
        extends SideFunction<Tuple2<Integer, byte[]>, Tuple5<String, Long, Long, String, String>> {
    private static final long serialVersionUID = 1L;
    private static final List<String> SUMS = List.of("rows", "high", "low");

    private final boolean emit;

    public ChecksumFunction(Side side, boolean emit) {
        super(side);
        this.emit = emit;
    }

    /** The row count, then the sums of two halves of each row's SHA-256. Order does not change them, and duplicates do. */
    public static List<Long> checksum(JobExecutionResult result, int table, ComparedTable.Reader reader) {
        return SUMS.stream()
                .map(sum -> Objects.requireNonNullElse(result.<Long>getAccumulatorResult(name(table, reader, sum)), 0L))
                .toList();
    }

    @Override
    public void flatMap(Tuple2<Integer, byte[]> split, Collector<Tuple5<String, Long, Long, String, String>> out)
            throws Exception {
        int index = split.f0;
        ComparedTable.Reader reader = side.reader();
        List<LongCounter> sums = SUMS.stream()
                .map(sum -> getRuntimeContext().getLongCounter(name(index, reader, sum)))
                .toList();
        TableSchema schema = side.comparisons().get(index).schema();
        RowType type = schema.logicalRowType();
        List<String> key = schema.primaryKeys();
        var rowText = new RowText(type, type.getFieldNames());
        var keyText = new RowText(type, key);
        MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
        withTable(
                index,
                table -> table.read(split.f1, row -> {
                    String text = rowText.of(row);
                    ByteBuffer digest = ByteBuffer.wrap(sha256.digest(text.getBytes(UTF_8)));
                    sums.get(0).add(1L);
                    sums.get(1).add(digest.getLong());
                    sums.get(2).add(digest.getLong());
                    if (emit) {
                        String id = index + " " + (key.isEmpty() ? text : keyText.of(row));
                        String rest = key.isEmpty() ? "" : text;
                        out.collect(
                                reader != ComparedTable.Reader.TARGET
                                        ? Tuple5.of(id, 1L, 0L, rest, "")
                                        : Tuple5.of(id, 0L, 1L, "", rest));
                    }
                }));
    }

    private static String name(int table, ComparedTable.Reader reader, String sum) {
        return table + "-" + reader + "-" + sum;
    }
}

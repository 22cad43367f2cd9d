package dev.lakeferry.sync.internal.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.java.tuple.Tuple5;
import org.apache.flink.util.Collector;
import org.apache.paimon.types.RowType;

/** Reads one side's splits. It always adds the rows up into a checksum, and passes them on only if asked. */
@SuppressWarnings("NullAway.Init") // Set in open().
@Internal
public final class ChecksumFunction extends RichFlatMapFunction<byte[], Tuple5<String, Long, Long, String, String>> {
    private static final long serialVersionUID = 1L;
    private static final List<String> SUMS = List.of("rows", "high", "low");

    private final Comparison comparison;
    private final ComparedTable.Reader reader;
    private final boolean emit;
    private transient ComparedTable side;

    public ChecksumFunction(Comparison comparison, ComparedTable.Reader reader, boolean emit) {
        this.comparison = comparison;
        this.reader = reader;
        this.emit = emit;
    }

    /** The row count, then the sums of two halves of each row's SHA-256. Order does not change them, and duplicates do. */
    public static List<Long> checksum(JobExecutionResult result, ComparedTable.Reader reader) {
        return SUMS.stream()
                .map(sum -> Objects.requireNonNullElse(result.<Long>getAccumulatorResult(name(reader, sum)), 0L))
                .toList();
    }

    @Override
    public void open(OpenContext context) throws IOException {
        side = ComparedTable.open(comparison, reader);
    }

    @Override
    public void flatMap(byte[] split, Collector<Tuple5<String, Long, Long, String, String>> out)
            throws IOException, NoSuchAlgorithmException {
        List<LongCounter> sums = SUMS.stream()
                .map(sum -> getRuntimeContext().getLongCounter(name(reader, sum)))
                .toList();
        RowType type = comparison.schema().logicalRowType();
        List<String> key = comparison.schema().primaryKeys();
        var rowText = new RowText(type, type.getFieldNames());
        var keyText = new RowText(type, key);
        MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
        side.read(split, row -> {
            String text = rowText.of(row);
            ByteBuffer digest = ByteBuffer.wrap(sha256.digest(text.getBytes(UTF_8)));
            sums.get(0).add(1L);
            sums.get(1).add(digest.getLong());
            sums.get(2).add(digest.getLong());
            if (emit) {
                String id = key.isEmpty() ? text : keyText.of(row);
                String rest = key.isEmpty() ? "" : text;
                out.collect(
                        reader != ComparedTable.Reader.TARGET
                                ? Tuple5.of(id, 1L, 0L, rest, "")
                                : Tuple5.of(id, 0L, 1L, "", rest));
            }
        });
    }

    @Override
    public void close() {
        if (side != null) {
            side.close();
        }
    }

    private static String name(ComparedTable.Reader reader, String sum) {
        return reader + "-" + sum;
    }
}

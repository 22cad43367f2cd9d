package dev.lakeferry.sync.internal.verify;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Secrets;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/** Works on one side of many comparisons. It keeps one table open at a time, since their splits come in order. */
@Internal
public abstract class SideFunction<I, O> extends RichFlatMapFunction<I, O> {
    private static final long serialVersionUID = 1L;

    /**
     * The sources or the targets of some comparisons.
     *
     * @param alone whether a table's failure fails the job, and is not just recorded
     */
    public record Side(List<Comparison> comparisons, ComparedTable.Reader reader, boolean alone)
            implements Serializable {}

    final Side side;
    private transient @Nullable ComparedTable open;
    private transient int openIndex;

    SideFunction(Side side) {
        this.side = side;
    }

    /** Why a table could not be read to its end, in one line; null if it could. */
    public static @Nullable String failure(JobExecutionResult result, int table) {
        List<String> lines = result.getAccumulatorResult(failures(table));
        return lines == null ? null : lines.get(0);
    }

    final void withTable(int index, ThrowingConsumer<ComparedTable, IOException> work) throws IOException {
        RuntimeContext context = getRuntimeContext();
        if (context.getAccumulator(failures(index)) != null) {
            return;
        }
        Comparison comparison = side.comparisons().get(index);
        try {
            if (open == null || openIndex != index) {
                close();
                open = ComparedTable.open(comparison, side.reader());
                openIndex = index;
            }
            work.accept(open);
        } catch (IOException | RuntimeException e) {
            if (side.alone() || Thread.currentThread().isInterrupted()) {
                throw e;
            }
            var lines = new ListAccumulator<String>();
            lines.add(Failures.line(Secrets.hide(
                    Secrets.hide(e, comparison.source().properties()),
                    comparison.target().options())));
            context.addAccumulator(failures(index), lines);
        }
    }

    @Override
    public final void close() {
        if (open != null) {
            open.close();
            open = null;
        }
    }

    private static String failures(int table) {
        return table + "-failures";
    }
}

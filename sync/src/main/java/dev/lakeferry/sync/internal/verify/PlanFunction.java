package dev.lakeferry.sync.internal.verify;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.util.Collector;

/** Turns the index of a comparison into the splits of one of its sides. */
@Internal
public final class PlanFunction extends SideFunction<Long, Tuple2<Integer, byte[]>> {
    private static final long serialVersionUID = 1L;

    private final int readers;

    public PlanFunction(Side side, int readers) {
        super(side);
        this.readers = readers;
    }

    @Override
    public void flatMap(Long number, Collector<Tuple2<Integer, byte[]>> out) throws IOException {
        int index = Math.toIntExact(number);
        withTable(index, table -> table.plan(readers, split -> out.collect(Tuple2.of(index, split))));
    }
}

package dev.lakeferry.app.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.app.mirror.Mirror;
import dev.lakeferry.common.internal.Refusal;
import dev.lakeferry.sink.internal.table.OpenTable;
import java.io.IOException;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.util.Collector;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** An operator that works leg by leg. It has all of a leg once each of its senders has ended it. */
@SuppressWarnings("try") // Flink's close() declares Exception.
abstract class LegStage extends RichFlatMapFunction<Parcel, Parcel> {
    private static final long serialVersionUID = 1L;

    final Mirror mirror;
    private final boolean fromAll;
    private transient @Nullable OpenTable target;
    private transient @Nullable Leg leg;
    private transient int ended;

    /** With {@code fromAll}, every task before this one sends to it; without, only the one that it is chained to. */
    LegStage(Mirror mirror, boolean fromAll) {
        this.mirror = mirror;
        this.fromAll = fromAll;
    }

    abstract void begin(Leg next, Parcel parcel, Collector<Parcel> out) throws Exception;

    abstract void accept(Parcel parcel, Collector<Parcel> out) throws Exception;

    abstract void end(Leg done, Collector<Parcel> out) throws Exception;

    /** The target, as of the leg's schema. */
    final FileStoreTable table(Leg of) throws IOException {
        if (target == null) {
            target = mirror.request().target().load();
        }
        return target.withSchema(of.schema()).table();
    }

    @Override
    public final void flatMap(Parcel parcel, Collector<Parcel> out) {
        try {
            if (parcel.kind == Parcel.Kind.BEGIN) {
                Leg next = Leg.fromBytes(parcel.bytes);
                if (!next.sameAs(leg)) {

                    if (leg != null && ended < senders(leg)) {
                        throw new IOException("Cannot begin a leg before the last one has ended. Both are done again.");
                    }
                    leg = next;
                    ended = 0;
                    begin(next, parcel, out);
                }
            } else if (parcel.kind != Parcel.Kind.END) {
                accept(parcel, out);
            } else if (++ended == senders(requireNonNull(leg))) {
                end(requireNonNull(leg), out);
            }
        } catch (Exception e) {
            throw Troubles.report(mirror, leg, e);
        }
    }

    private int senders(Leg of) {
        return fromAll ? of.channels() : 1;
    }

    /** This task's number. Rows are addressed by it, so all operators must be as parallel as the source. */
    final int channel(Leg of) {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        if (task.getNumberOfParallelSubtasks() != of.channels()) {
            throw new Refusal("Cannot run with %s readers and %s writers. Give all operators one parallelism."
                    .formatted(of.channels(), task.getNumberOfParallelSubtasks()));
        }
        return task.getIndexOfThisSubtask();
    }

    @Override
    public void close() throws Exception {
        if (target != null) {
            target.close();
        }
    }
}

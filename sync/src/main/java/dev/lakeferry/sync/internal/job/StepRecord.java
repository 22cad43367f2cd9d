package dev.lakeferry.sync.internal.job;

import dev.lakeferry.common.SerializerType;
import dev.lakeferry.common.WireSerializer;
import dev.lakeferry.sink.engine.WriterInput;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/** What travels between the operators of sync: rows or a signal, and the step that they belong to. */
final class StepRecord {
    static final TypeInformation<StepRecord> TYPE = new SerializerType<>(StepRecord.class, new Serializer());

    final int step;
    /** A signal, or a row from an assigner, which reuses this object. It means nothing beside {@link #rows}. */
    WriterInput input;
    /** From a reader. */
    @Nullable
    RowBlock rows;
    /** The receiver, modulo their number. It does not cross the network. */
    int channel;

    StepRecord(int step, WriterInput input, int channel) {
        this.step = step;
        this.input = input;
        this.channel = channel;
    }

    StepRecord(int step, RowBlock rows, int channel) {
        this(step, new WriterInput(), channel);
        this.rows = rows;
    }

    /** The signal for so many receivers. The first depends on the step, so that steps with one spread over the tasks. */
    static List<StepRecord> to(int receivers, int step, Serializable signal) {
        var input = new WriterInput(signal);
        return IntStream.range(0, receivers)
                .mapToObj(i -> new StepRecord(step, input, step + i))
                .toList();
    }

    private static final class Serializer extends WireSerializer<StepRecord> {
        private static final long serialVersionUID = 1L;
        private static final TypeSerializer<WriterInput> INPUTS =
                WriterInput.TYPE.createSerializer(new SerializerConfigImpl());

        @Override
        public void serialize(StepRecord record, DataOutputView out) throws IOException {
            out.writeInt(record.step);
            out.writeBoolean(record.rows != null);
            if (record.rows != null) {
                record.rows.writeTo(out);
            } else {
                INPUTS.serialize(record.input, out);
            }
        }

        @Override
        public StepRecord deserialize(DataInputView in) throws IOException {
            int step = in.readInt();
            return in.readBoolean()
                    ? new StepRecord(step, RowBlock.readFrom(in), 0)
                    : new StepRecord(step, INPUTS.deserialize(in), 0);
        }

        @Override
        public StepRecord createInstance() {
            return new StepRecord(0, new WriterInput(), 0);
        }
    }
}

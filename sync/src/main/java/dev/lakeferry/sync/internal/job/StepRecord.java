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

/** What travels between the operators of sync: a row or a signal, and the step that it belongs to. Rows reuse one object. */
final class StepRecord {
    static final TypeInformation<StepRecord> TYPE = new SerializerType<>(StepRecord.class, new Serializer());

    final int step;
    WriterInput input;
    /** The receiver, modulo their number. It does not cross the network. */
    int channel;

    StepRecord(int step, WriterInput input, int channel) {
        this.step = step;
        this.input = input;
        this.channel = channel;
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
            INPUTS.serialize(record.input, out);
        }

        @Override
        public StepRecord deserialize(DataInputView in) throws IOException {
            return new StepRecord(in.readInt(), INPUTS.deserialize(in), 0);
        }

        @Override
        public StepRecord createInstance() {
            return new StepRecord(0, new WriterInput(), 0);
        }
    }
}

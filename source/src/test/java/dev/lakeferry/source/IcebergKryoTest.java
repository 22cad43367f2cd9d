package dev.lakeferry.source;

import static dev.lakeferry.source.testing.RandomRecords.ALL_TYPES;
import static dev.lakeferry.source.testing.RandomRecords.comparable;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.testing.RandomRecords;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;

class IcebergKryoTest {
    /** A user's POJO: Flink leaves both of its fields to Kryo. */
    public static class Change {
        public Record row;
        public Object history;
    }

    private static StreamExecutionEnvironment environment(Configuration config) {
        config.set(PipelineOptions.OPERATOR_CHAINING, false);
        config.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
        config.set(JobManagerOptions.BIND_HOST, "127.0.0.1");
        config.set(TaskManagerOptions.BIND_HOST, "127.0.0.1");
        return StreamExecutionEnvironment.createLocalEnvironment(1, config);
    }

    @Test
    void recordsInsideAUsersTypeCrossTheNetworkAndAreCopied() throws Exception {
        var config = new Configuration();
        IcebergKryo.register(config);
        List<Record> records = RandomRecords.of(ALL_TYPES, 50, 11);
        var changes = environment(config)
                .fromData(records, new RecordConverter(ALL_TYPES).type())
                .map(record -> {
                    var change = new Change();
                    change.row = record;
                    change.history = new ArrayList<>(List.of(record.copy(), GenericRecord.create(new Schema())));
                    return change;
                })
                .map(change -> change);
        List<Change> arrived = changes.executeAndCollect(records.size());

        assertThat(comparable(arrived.stream().map(change -> change.row).toList()))
                .isEqualTo(comparable(records));
        assertThat(arrived.get(0).row.struct()).isEqualTo(ALL_TYPES.asStruct());
        Change copy = changes.getType()
                .createSerializer(changes.getExecutionConfig().getSerializerConfig())
                .copy(arrived.get(7));
        assertThat(comparable(copy.history)).isEqualTo(List.of(comparable(records.get(7)), List.of()));
    }

    @Test
    void registeringKeepsOtherEntriesAndCanBeRepeated() {
        var config = new Configuration();
        String own = Change.class.getName() + ": {type: pojo}";
        config.set(PipelineOptions.SERIALIZATION_CONFIG, List.of(own));
        IcebergKryo.register(config);
        IcebergKryo.register(config);
        assertThat(config.get(PipelineOptions.SERIALIZATION_CONFIG)).hasSize(2).startsWith(own);
    }
}

package dev.lakeferry.source;

import dev.lakeferry.source.internal.record.KryoRecordSerializer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.iceberg.data.GenericRecord;

/**
 * Lets Iceberg's records travel inside your own types, where Flink hands them to Kryo, which cannot rebuild their
 * immutable collections.
 *
 * <pre>{@code
 * Configuration config = new Configuration();
 * IcebergKryo.register(config);
 * var env = StreamExecutionEnvironment.getExecutionEnvironment(config);
 * }</pre>
 *
 * <p>Each record then carries its schema. A stream of bare records from the source needs none of this, and is smaller.
 */
@PublicEvolving
public final class IcebergKryo {
    private IcebergKryo() {}

    /** Adds a serializer for {@link GenericRecord} to {@code pipeline.serialization-config}, unless it names one. */
    public static void register(Configuration config) {
        Arguments.given(config, "the configuration of IcebergKryo.register");
        String key = GenericRecord.class.getName() + ":";
        List<String> entries = new ArrayList<>(
                config.getOptional(PipelineOptions.SERIALIZATION_CONFIG).orElse(List.of()));
        if (entries.stream()
                .noneMatch(entry -> entry.contains(key) || entry.contains(GenericRecord.class.getName() + "="))) {
            entries.add("%s {type: kryo, kryo-type: default, class: %s}"
                    .formatted(key, KryoRecordSerializer.class.getName()));
            config.set(PipelineOptions.SERIALIZATION_CONFIG, entries);
        }
    }
}

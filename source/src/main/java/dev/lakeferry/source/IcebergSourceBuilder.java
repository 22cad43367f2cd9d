package dev.lakeferry.source;

import static dev.lakeferry.source.Arguments.given;

import dev.lakeferry.source.internal.record.RecordConverter;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.TimeMapping;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** Says what an {@link IcebergSource} reads. Building loads the table once, and fixes the columns as they are then. */
@PublicEvolving
public final class IcebergSourceBuilder {
    private final IcebergTable table;
    private final SourceSettings settings = new SourceSettings();
    private @Nullable StreamExecutionEnvironment changesEnv;

    IcebergSourceBuilder(IcebergTable table) {
        this.table = given(table, "the table of forTable(table)");
    }

    /**
     * Emits every change, as upserts by key: the identifier fields, or {@link #key}. A delete holds only the key.
     *
     * @param env the job's environment; settings that would reorder a key's changes are refused
     */
    public IcebergSourceBuilder changes(StreamExecutionEnvironment env) {
        changesEnv = given(env, "the environment of changes(env)");
        settings.mode(ChangeMode.UPSERTS);
        return this;
    }

    /** Emits every change, as deletes that hold the whole old row and then inserts. It needs no key. */
    public IcebergSourceBuilder retractions(StreamExecutionEnvironment env) {
        changesEnv = given(env, "the environment of retractions(env)");
        settings.mode(ChangeMode.RETRACTIONS);
        return this;
    }

    /** The key of {@link #changes}, in place of the table's identifier fields. */
    public IcebergSourceBuilder key(String... columns) {
        settings.key = Arguments.names(columns, "key(columns)");
        return this;
    }

    /**
     * Says that no two rows ever share a key. {@link #changes} then deletes a removed row's key without first searching the
     * table for another row that has it.
     */
    public IcebergSourceBuilder trustKey() {
        settings.trustKey = true;
        return this;
    }

    /** Lets an appends-only read pass over snapshots that delete or overwrite, as the stock source does. */
    public IcebergSourceBuilder skipOverwritesAndDeletes() {
        settings.skipChanges = true;
        return this;
    }

    /** Starts with what this snapshot changed, not with the whole table. Restored state wins over it. */
    public IcebergSourceBuilder startAt(TableVersion first) {
        settings.start(given(first, "the version of startAt(version)").point(), true);
        return this;
    }

    /** Starts with the changes after this snapshot, not with the whole table. Restored state wins over it. */
    public IcebergSourceBuilder startAfter(TableVersion last) {
        settings.start(given(last, "the version of startAfter(version)").point(), false);
        return this;
    }

    /** Ends with this snapshot. With no start, that reads the table as it was then. */
    public IcebergSourceBuilder endAt(TableVersion last) {
        settings.end(given(last, "the version of endAt(version)").point());
        return this;
    }

    /** Ends with the snapshot that is the newest when the job starts. */
    public IcebergSourceBuilder bounded() {
        return endAt(TableVersion.latest());
    }

    public IcebergSourceBuilder branch(String name) {
        settings.branch = given(name, "the name of branch(name)").strip();
        return this;
    }

    /** Reads only these columns, in this order. A name such as {@code address.city} picks a nested field. */
    public IcebergSourceBuilder select(String... columns) {
        settings.columns = Arguments.names(columns, "select(columns)");
        return this;
    }

    /** Reads only the rows that match. Several filters must all match. */
    public IcebergSourceBuilder filter(Expression filter) {
        settings.filter = Expressions.and(settings.filter, given(filter, "the expression of filter(expression)"));
        return this;
    }

    /** Gives {@code time} columns as BIGINT microseconds, since Flink's TIME holds only milliseconds. */
    public IcebergSourceBuilder timeAsMicros() {
        settings.time = TimeMapping.MICROS;
        return this;
    }

    /** How often to look for new snapshots. */
    public IcebergSourceBuilder monitorInterval(Duration interval) {
        given(interval, "the interval of monitorInterval(interval)");
        settings.option(IcebergSourceOptions.MONITOR_INTERVAL.key(), interval.toMillis() + " ms");
        return this;
    }

    /** Sets a read option of the stock source, by its key and with its meaning. An unknown key is refused. */
    public IcebergSourceBuilder option(String key, String value) {
        given(key, "the key of option(key, value)");
        settings.option(key, given(value, "the value of option '%s'".formatted(key)));
        return this;
    }

    /** Sets one of the {@link IcebergSourceOptions}. */
    public <T> IcebergSourceBuilder option(ConfigOption<T> option, T value) {
        String key = given(option, "the option of option(option, value)").key();
        given(value, "the value of option '%s'".formatted(key));
        return option(
                key,
                String.valueOf(new Configuration().set(option, value).toMap().get(key)));
    }

    /** As {@link #option(String, String)}, for each entry. */
    public IcebergSourceBuilder options(Map<String, String> options) {
        Arguments.settings(options, "options(map)").forEach(this::option);
        return this;
    }

    /** A source of {@code RowData}. With object reuse on, a row is valid only until the next one is emitted. */
    public IcebergSource<RowData> build() {
        SourceSpec spec = settings.resolve(table.address());
        return new IcebergSource<>(
                spec, row -> row, InternalTypeInfo.of(spec.read().rowType()), changesEnv);
    }

    /** A source of what the converter makes of each row. It must not keep the row, or any part that it did not copy. */
    public <T> IcebergSource<T> build(MapFunction<RowData, T> converter, TypeInformation<T> type) {
        given(converter, "the converter of build(converter, type)");
        given(type, "the type of build(converter, type)");
        return new IcebergSource<>(settings.resolve(table.address()), converter, type, changesEnv);
    }

    /** A source of Iceberg's own records. */
    public IcebergSource<Record> buildRecords() {
        if (changesEnv != null) {
            throw new IllegalArgumentException(
                    "Cannot emit changes as Iceberg records: a record cannot say that it is a delete. Use build(), or a converter that reads the row kind.");
        }
        SourceSpec spec = settings.resolve(table.address()).withTime(TimeMapping.MICROS);
        var converter = new RecordConverter(spec.read().output());
        return new IcebergSource<>(spec, converter, converter.type(), null);
    }

    SourceSettings settings() {
        return settings;
    }
}

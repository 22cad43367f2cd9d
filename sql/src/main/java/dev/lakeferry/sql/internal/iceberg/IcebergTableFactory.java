package dev.lakeferry.sql.internal.iceberg;

import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.model.TimeMapping;
import dev.lakeferry.sql.internal.table.SessionJars;
import dev.lakeferry.sql.internal.table.StockOnly;
import dev.lakeferry.sql.internal.table.TableLocation;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Serves {@code 'connector' = 'lakeferry-iceberg'}, which the tables of our Iceberg catalog have too. */
@Internal
public final class IcebergTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    static final String IDENTIFIER = "lakeferry-iceberg";

    private static final Predicate<String> FILE_SETTING = Pattern.compile(
                    "io-impl|(hadoop|s3|client|http-client|gcs|adls|oss)\\..*")
            .asMatchPredicate();

    private final @Nullable SessionJars catalogJars;

    public IcebergTableFactory() {
        this(null);
    }

    IcebergTableFactory(@Nullable SessionJars catalogJars) {
        this.catalogJars = catalogJars;
    }

    @Override
    public String factoryIdentifier() {
        return IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(TableLocation.PATH);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return ReadOptions.OWN;
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        var jars = SessionJars.of(catalogJars, context);
        return jars.call(() -> source(context, jars));
    }

    private static DynamicTableSource source(Context context, SessionJars jars) {
        TableLocation location = TableLocation.of(context, FILE_SETTING);
        ResolvedSchema declared = context.getCatalogTable().getResolvedSchema();
        Map<String, String> typed = TableLocation.otherOptions(TimeTravel.resolve(context));
        if (!location.inCatalog()) {
            typed.keySet().removeIf(FILE_SETTING);
        }
        var options = new ReadOptions(typed, declared, context.getConfiguration());
        TimeMapping time = options.values().get(ReadOptions.TIME_AS_MICROS)
                ? TimeMapping.MICROS
                : ReadOptions.time(location.settings());
        try (TableLoader loader = new TableAddress(location.name(), location.inCatalog(), location.settings()).open()) {
            Table table = loader.load();
            IcebergColumns.check(declared, table.schema(), time, location);
            return new IcebergTableSource(new IcebergTableSource.Read(
                    location,
                    declared,
                    table.schema(),
                    time,
                    options,
                    SnapshotSize.of(table, options.values()),
                    context.getConfiguration(),
                    jars));
        }
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        throw StockOnly.ICEBERG.refuse(
                "write Iceberg table " + context.getObjectIdentifier().asSummaryString());
    }
}

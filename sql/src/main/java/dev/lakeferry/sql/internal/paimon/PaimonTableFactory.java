package dev.lakeferry.sql.internal.paimon;

import dev.lakeferry.sink.PaimonSinkOptions;
import dev.lakeferry.sql.internal.table.SessionJars;
import dev.lakeferry.sql.internal.table.StockOnly;
import dev.lakeferry.sql.internal.table.TableLocation;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.jspecify.annotations.Nullable;

/** Serves {@code 'connector' = 'lakeferry-paimon'}, which the tables of our Paimon catalog have too. */
@Internal
public final class PaimonTableFactory implements DynamicTableSinkFactory, DynamicTableSourceFactory {
    static final String IDENTIFIER = "lakeferry-paimon";

    static final ConfigOption<Boolean> AUTO_CREATE = ConfigOptions.key("auto-create")
            .booleanType()
            .defaultValue(false)
            .withDescription("Creates the table at the path, if it is missing, when a statement on it is planned.");

    private static final Predicate<String> FILE_SETTING = Pattern.compile(
                    "lock\\.enabled|hadoop-conf-dir|(hadoop|fs|s3|s3a|security)\\..*")
            .asMatchPredicate();

    private final @Nullable SessionJars catalogJars;

    public PaimonTableFactory() {
        this(null);
    }

    PaimonTableFactory(@Nullable SessionJars catalogJars) {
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
        return Set.of(AUTO_CREATE, PaimonSinkOptions.PARALLELISM);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        TableLocation location = TableLocation.of(context, FILE_SETTING);
        Map<String, String> options =
                TableLocation.otherOptions(context.getCatalogTable().getOptions());
        boolean create = Configuration.fromMap(options).get(AUTO_CREATE);
        options.remove(AUTO_CREATE.key());
        if (!location.inCatalog()) {
            options.keySet().removeIf(FILE_SETTING);
        }
        return new PaimonTableSink(
                new Target(location, context.getCatalogTable(), options, create, SessionJars.of(catalogJars, context)),
                context.getConfiguration());
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        throw StockOnly.PAIMON.refuse(
                "read Paimon table " + context.getObjectIdentifier().asSummaryString());
    }
}

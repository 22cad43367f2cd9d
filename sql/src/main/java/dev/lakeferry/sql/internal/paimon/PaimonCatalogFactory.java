package dev.lakeferry.sql.internal.paimon;

import dev.lakeferry.sql.internal.table.BaseCatalog;
import dev.lakeferry.sql.internal.table.SessionJars;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;

/** Serves {@code CREATE CATALOG ... WITH ('type' = 'lakeferry-paimon')}. */
@Internal
public final class PaimonCatalogFactory implements CatalogFactory {
    @Override
    public String factoryIdentifier() {
        return PaimonTableFactory.IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(BaseCatalog.DEFAULT_DATABASE);
    }

    /** The settings are checked on opening, since Flink would print them with an error from here. */
    @Override
    public Catalog createCatalog(Context context) {
        return new PaimonCatalog(context.getName(), context.getOptions(), new SessionJars(context.getClassLoader()));
    }
}

package dev.lakeferry.sql.internal.table;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

/** The refusal of what only the stock connectors do. */
@Internal
public enum StockOnly {
    ICEBERG("Iceberg's own connector, iceberg-flink-runtime, with 'type' = 'iceberg'"),
    PAIMON("Paimon's own connector, paimon-flink, with 'type' = 'paimon'");

    private final String connector;

    StockOnly(String connector) {
        this.connector = connector;
    }

    /** The error for an action such as "read Paimon table shop.orders". */
    public ValidationException refuse(String action) {
        return new ValidationException(
                "Cannot %s: Lakeferry reads Iceberg and writes Paimon. For this, use a catalog of %s. Its jar can stand beside Lakeferry's."
                        .formatted(action, connector));
    }
}

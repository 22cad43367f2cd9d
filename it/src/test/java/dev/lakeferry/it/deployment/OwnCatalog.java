package dev.lakeferry.it.deployment;

import java.util.Map;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopFileIO;

/** A user's {@code catalog-impl} and {@code io-impl}, compiled against Iceberg as it is published. */
public final class OwnCatalog extends HadoopCatalog {
    /** Takes the setting {@code lake} for the warehouse, so no other catalog would find the tables. */
    @Override
    public void initialize(String name, Map<String, String> properties) {
        super.initialize(name, Map.of("warehouse", properties.get("lake"), "io-impl", OwnIO.class.getName()));
    }

    public static final class OwnIO extends HadoopFileIO {
        private static final long serialVersionUID = 1L;
    }
}

package dev.lakeferry.source.model;

import dev.lakeferry.common.HadoopHooks;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.PropertyUtil;

/** Makes Hadoop's configuration from those of a table's properties that start with {@code hadoop.}. */
final class HadoopSettings {
    private static final Configuration DEFAULTS = new Configuration();

    static {
        HadoopHooks.start();
        // It would keep the class loader of the first job, which Flink closes while this class may live on in lib.
        DEFAULTS.setClassLoader(HadoopSettings.class.getClassLoader());
        // This also parses Hadoop's XML files, once; copies share the result.
        DEFAULTS.setBoolean(HadoopHooks.CLOSE_AT_EXIT, false);
    }

    private HadoopSettings() {}

    static Configuration of(TableAddress address) {

        var hadoop = new Configuration(DEFAULTS);
        PropertyUtil.propertiesWithPrefix(address.properties(), "hadoop.").forEach(hadoop::set);
        return hadoop;
    }

    /** The FileIO that {@code io-impl} names, or Hadoop's. */
    static FileIO fileIO(TableAddress address, Configuration hadoop) {
        String impl = address.properties().getOrDefault(CatalogProperties.FILE_IO_IMPL, HadoopFileIO.class.getName());
        return CatalogUtil.loadFileIO(impl, address.properties(), hadoop);
    }
}

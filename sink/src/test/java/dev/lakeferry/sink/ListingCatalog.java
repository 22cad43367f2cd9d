package dev.lakeferry.sink;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.CatalogLoader;
import org.apache.paimon.catalog.FileSystemCatalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.partition.PartitionStatistics;

/** {@code metastore=listing}: a catalog in a local folder that takes partition statistics, as Hive's does. */
public final class ListingCatalog implements CatalogFactory {
    /** The latest that any such catalog was given, by {@code database.table} and partition. */
    public static final Map<String, Map<Map<String, String>, PartitionStatistics>> REPORTED = new ConcurrentHashMap<>();

    @Override
    public String identifier() {
        return "listing";
    }

    @Override
    public Catalog create(FileIO files, Path warehouse, CatalogContext context) {
        return new Listing(warehouse);
    }

    private static final class Listing extends FileSystemCatalog {
        Listing(Path warehouse) {
            super(LocalFileIO.create(), warehouse);
        }

        @Override
        public boolean supportsPartitionModification() {
            return true;
        }

        @Override
        public void alterPartitions(Identifier table, List<PartitionStatistics> partitions) {
            var known = REPORTED.computeIfAbsent(table.getFullName(), unused -> new ConcurrentHashMap<>());
            partitions.forEach(partition -> known.put(partition.spec(), partition));
        }

        @Override
        public CatalogLoader catalogLoader() {
            String warehouse = warehouse();
            return () -> new Listing(new Path(warehouse));
        }
    }
}

package dev.lakeferry.source.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakeferry.common.internal.MissingJars;
import dev.lakeferry.common.internal.Secrets;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LockManagers;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** Loads a table, anew each time: a refresh would not notice that it was dropped and made again. Connects on first use. */
@Internal
public final class TableLoader implements Closeable {
    private static final String HADOOP_PREFIX = "hadoop.";
    private static final String CATALOG_NAME = "name";
    private static final String S3_JARS = "the jar org.apache.iceberg:iceberg-aws-bundle:1.12.0";
    private static final String S3_FOLDER_JARS =
            "org.apache.hadoop:hadoop-aws:3.4.2 with its dependencies or, for a metadata file with io-impl=org.apache.iceberg.aws.s3.S3FileIO, "
                    + S3_JARS;

    private static final Configuration DEFAULTS = new Configuration();

    static {
        // Parses Hadoop's XML files once; copies share the result.
        DEFAULTS.size();
    }

    private final TableAddress address;
    private @Nullable Configuration hadoop;
    private @Nullable Catalog catalog;
    private @Nullable FileIO io;

    TableLoader(TableAddress address) {
        this.address = address;
    }

    /** Loads the table, or throws a {@link NoSuchTableException} whose message is for the user. */
    public synchronized Table load() {
        try {
            return Secrets.hiding(address.properties(), () -> address.inCatalog() ? fromCatalog() : fromFiles());
        } catch (RuntimeException | NoClassDefFoundError e) {
            MissingJars.check(e, "Iceberg table " + address, address.inCatalog() ? S3_JARS : S3_FOLDER_JARS);
            if (address.inCatalog() && !String.valueOf(e.getMessage()).startsWith("Cannot find ")) {
                String reason = ExceptionUtils.getRootCause(e).getMessage();
                throw new IllegalStateException("Cannot open Iceberg table %s: %s".formatted(address, reason), e);
            }
            throw e;
        }
    }

    /** The identity of a table. Some version 1 tables have no uuid, and go by their location. */
    public static String uuid(Table table) {
        String uuid = ((HasTableOperations) table).operations().current().uuid();
        return uuid == null ? table.location() : uuid;
    }

    private Table fromCatalog() {
        if (catalog == null) {
            Map<String, String> properties = new HashMap<>(address.properties());
            // Flink SQL spells it so, since "type" names the connector there.
            String type = properties.remove("catalog-type");
            if (type != null) {
                properties.put(CatalogUtil.ICEBERG_CATALOG_TYPE, type);
            }
            if (!properties.containsKey(CatalogUtil.ICEBERG_CATALOG_TYPE)
                    && !properties.containsKey(CatalogProperties.CATALOG_IMPL)) {
                throw new IllegalArgumentException(
                        "Cannot find the catalog of %s: its settings have neither 'type' (rest, jdbc or hadoop) nor 'catalog-impl'. Add one."
                                .formatted(address));
            }
            catalog = CatalogUtil.buildIcebergCatalog(catalogName(), properties, hadoop());
        }
        try {
            Table table = catalog.loadTable(TableIdentifier.parse(address.name()));
            // This reads nothing, but finds a missing file system here and not at the first manifest.
            var unused = table.io().newInputFile(table.location() + "/metadata");
            return table;
        } catch (NoSuchTableException e) {
            throw new NoSuchTableException(
                    e,
                    "Cannot find Iceberg table %s in catalog '%s'. Check the table's name and the catalog's settings; a JDBC catalog also needs its 'name'.",
                    address,
                    catalogName());
        }
    }

    private String catalogName() {
        return address.properties().getOrDefault(CATALOG_NAME, "default");
    }

    private Table fromFiles() {
        if (io == null) {
            String impl =
                    address.properties().getOrDefault(CatalogProperties.FILE_IO_IMPL, HadoopFileIO.class.getName());
            io = CatalogUtil.loadFileIO(impl, address.properties(), hadoop());
        }
        if (address.fixed()) {
            if (!io.newInputFile(address.name()).exists()) {
                throw new NoSuchTableException("Cannot find the Iceberg metadata file %s. Check the path.", address);
            }
            // Iceberg tells a file's compression by its name, and knows no name as short as this one.
            return new BaseTable(
                    address.name().endsWith("/metadata.json")
                            ? new StaticTableOperations(plainMetadata(io), io)
                            : new StaticTableOperations(address.name(), io),
                    address.toString());
        }
        Path folder = new Path(address.name());
        for (Path root = folder; ; root = root.getParent()) {
            var operations = new FolderOperations(root, io, hadoop());
            if (operations.current() != null) {
                return new BaseTable(operations, address.toString());
            }
            if (!root.getName().equals("metadata")) {
                throw noTableIn(root);
            }
        }
    }

    private TableMetadata plainMetadata(FileIO files) {
        try (InputStream in = files.newInputFile(address.name()).newStream()) {
            return TableMetadataParser.fromJson(address.name(), new String(in.readAllBytes(), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private NoSuchTableException noTableIn(Path folder) {
        try {
            FileSystem files = folder.getFileSystem(hadoop());
            Path metadata = new Path(folder, "metadata");
            Optional<String> newest = !files.exists(metadata)
                    ? Optional.empty()
                    : Arrays.stream(files.listStatus(metadata))
                            .map(FileStatus::getPath)
                            .map(Path::getName)
                            .filter(name -> name.endsWith(".metadata.json"))
                            .max(Comparator.naturalOrder());
            if (newest.isPresent()) {
                return new NoSuchTableException(
                        "Cannot tell the current state of %s from its folder: a catalog keeps that, and the newest file may be from a commit that failed. Name the table through its catalog, or give a metadata file, such as metadata/%s.",
                        address, newest.get());
            }
            return new NoSuchTableException(
                    "Cannot find an Iceberg table at %s: %s. Give the folder that holds 'metadata', or a metadata.json file.",
                    address, files.exists(folder) ? "it holds no table metadata" : "there is no such folder");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Configuration hadoop() {
        if (hadoop == null) {
            hadoop = new Configuration(DEFAULTS);
            PropertyUtil.propertiesWithPrefix(address.properties(), HADOOP_PREFIX)
                    .forEach(hadoop::set);
        }
        return hadoop;
    }

    /** It never throws, since Flink ends the whole TaskManager if a task fails to close. */
    @Override
    public synchronized void close() {
        IOUtils.closeAllQuietly(catalog instanceof Closeable closeable ? closeable : null, io);
    }

    /** A Hadoop table with a FileIO of our choice. Its commits rest on an atomic rename, so it needs no lock. */
    private static final class FolderOperations extends HadoopTableOperations {
        FolderOperations(Path folder, FileIO io, Configuration hadoop) {
            super(folder, io, hadoop, LockManagers.defaultLockManager());
        }
    }
}

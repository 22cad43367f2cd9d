package dev.lakeferry.source.model;

import dev.lakeferry.common.MissingJars;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.common.SharedClients;
import dev.lakeferry.source.model.IcebergWarehouse.Entry;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.jspecify.annotations.Nullable;

/** Lists the tables of an {@link IcebergWarehouse}, again and again, on one thread at a time. */
@Internal
public final class TableLister implements Closeable {
    private static final String S3_JARS = "org.apache.hadoop:hadoop-aws:3.4.2 with its dependencies";

    private final IcebergWarehouse warehouse;
    private final TableAddress settings;
    // A folder that held a table is not looked into again, so a listing costs one request for each namespace.
    private Set<List<String>> knownTables = Set.of();
    private SharedClients<CatalogConnection>.@Nullable Lease client;

    TableLister(IcebergWarehouse warehouse) {
        this.warehouse = warehouse;
        this.settings = TableAddress.inCatalog("the warehouse", warehouse.properties());
    }

    /**
     * It fails, with no secret in the message, rather than leave a table out.
     *
     * @param wanted whether a wanted table's name can start with this text, such as {@code shop.}
     */
    public List<Entry> list(Predicate<String> wanted) throws IOException {
        Set<List<String>> found = new LinkedHashSet<>();
        String folder = warehouse.folder();
        try {
            if (folder == null) {
                client = client == null ? CatalogConnection.take(settings) : client;
                inCatalog(client.client().catalog(), Namespace.empty(), wanted, found);
            } else {
                inRoot(new Path(folder), wanted, found);
            }
        } catch (NoClassDefFoundError e) {
            close();
            MissingJars.check(e, warehouse.toString(), S3_JARS);
            throw e;
        } catch (IOException | RuntimeException e) {
            if (client != null) {
                client.failed();
            }
            close();
            Exception clean = Secrets.hide(e, warehouse.properties());
            MissingJars.check(clean, warehouse.toString(), S3_JARS);
            throw new IOException(
                    "Cannot list the tables of %s: %s"
                            .formatted(
                                    warehouse,
                                    ExceptionUtils.getRootCause(clean).getMessage()),
                    clean);
        }
        knownTables = found;
        return found.stream().map(warehouse::entry).toList();
    }

    private static void inCatalog(
            Catalog catalog, Namespace namespace, Predicate<String> wanted, Set<List<String>> found) {
        if (!(catalog instanceof SupportsNamespaces namespaces)) {
            throw new IllegalArgumentException("it has no namespaces to list. Sync its tables one by one.");
        }
        for (Namespace child : namespaces.listNamespaces(namespace)) {
            List<String> levels = List.of(child.levels());
            // A catalog that knows no nesting may answer with its top level again.
            if (child.length() > namespace.length() && wanted.test(IcebergWarehouse.prefix(levels))) {
                try {
                    catalog.listTables(child).forEach(table -> found.add(with(levels, table.name())));
                    inCatalog(catalog, child, wanted, found);
                } catch (NoSuchNamespaceException dropped) {
                    // It has no tables now.
                }
            }
        }
    }

    private void inRoot(Path root, Predicate<String> wanted, Set<List<String>> found) throws IOException {
        FileSystem files = root.getFileSystem(HadoopSettings.of(settings));
        if (!files.exists(root) || !files.getFileStatus(root).isDirectory()) {
            throw new FileNotFoundException("there is no such folder. Give the folder that holds the namespaces.");
        }
        if (isTable(files, root)) {
            throw new IOException("it is a table. Give the folder that holds the namespaces, or leave out --tables.");
        }
        inFolder(files, root, List.of(), wanted, found);
    }

    private void inFolder(
            FileSystem files, Path folder, List<String> path, Predicate<String> wanted, Set<List<String>> found)
            throws IOException {
        for (FileStatus child : children(files, folder)) {
            String name = child.getPath().getName();
            List<String> inner = with(path, name);
            boolean namespace = wanted.test(IcebergWarehouse.prefix(warehouse.namespace(inner)));
            if (!child.isDirectory()
                    || name.startsWith(".")
                    || !(namespace || wanted.test(IcebergWarehouse.prefix(warehouse.namespace(path)) + name))) {
                continue;
            }
            if (knownTables.contains(inner)) {
                found.add(inner);
            } else if (!files.exists(new Path(child.getPath(), "schema/schema-0"))) {
                // That file marks a Paimon table, which can have Iceberg metadata too: a target must not become a
                // source.
                if (isTable(files, child.getPath())) {
                    found.add(inner);
                } else if (namespace) {
                    inFolder(files, child.getPath(), inner, wanted, found);
                }
            }
        }
    }

    private static boolean isTable(FileSystem files, Path folder) throws IOException {
        return Arrays.stream(children(files, new Path(folder, "metadata")))
                .anyMatch(file -> file.getPath().getName().contains(".metadata.json"));
    }

    private static FileStatus[] children(FileSystem files, Path folder) throws IOException {
        try {
            return files.listStatus(folder);
        } catch (FileNotFoundException absent) {
            return new FileStatus[0];
        }
    }

    private static List<String> with(List<String> path, String last) {
        return Stream.concat(path.stream(), Stream.of(last)).toList();
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(client);
        client = null;
    }
}

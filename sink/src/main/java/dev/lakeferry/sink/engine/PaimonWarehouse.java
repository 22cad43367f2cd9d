package dev.lakeferry.sink.engine;

import dev.lakeferry.common.MissingJars;
import dev.lakeferry.common.Secrets;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where many tables are: under a folder, in Paimon's layout, or in the catalog that the options describe. These may hold
 * credentials. A table's name is {@code database.table}.
 *
 * @param folder null for a catalog
 */
@Internal
@SuppressWarnings("try") // A catalog's close() declares Exception.
public record PaimonWarehouse(@Nullable String folder, Map<String, String> options) implements Serializable {
    public PaimonWarehouse {
        options = Map.copyOf(options);
    }

    public TableAccess table(String name) {
        return folder == null
                ? TableAccess.catalog(options, name)
                : TableAccess.folder(folder + "/" + name.replaceFirst("\\.", Catalog.DB_SUFFIX + "/"), options);
    }

    /** Its catalog, which the caller closes. A failure may hold secrets. */
    public Catalog connect() {
        return new CatalogAccess(options, "any.table").connect();
    }

    /** The names of what may be its tables. */
    public List<String> tables() throws IOException {
        List<String> names = new ArrayList<>();
        try {
            if (folder == null) {
                try (Catalog catalog = connect()) {
                    for (String database : catalog.listDatabases()) {
                        catalog.listTables(database).forEach(table -> names.add(database + "." + table));
                    }
                }
            } else {
                try (var lease = new FolderAccess(folder, options).files()) {
                    FileIO files = lease.client();
                    for (FileStatus database : files.listDirectories(new Path(folder))) {
                        String name = database.getPath().getName();
                        if (name.endsWith(Catalog.DB_SUFFIX)) {
                            for (FileStatus table : files.listDirectories(database.getPath())) {
                                names.add(name.substring(0, name.lastIndexOf('.') + 1)
                                        + table.getPath().getName());
                            }
                        }
                    }
                }
            }
        } catch (NoClassDefFoundError e) {
            MissingJars.check(e, toString(), TableAccess.S3_JAR);
            throw e;
        } catch (Exception e) {
            Exception clean = Secrets.hide(e, options);
            throw new IOException("Cannot list the tables of %s: %s".formatted(this, clean.getMessage()), clean);
        }
        return names;
    }

    @Override
    public String toString() {
        return folder == null ? "the Paimon catalog" : Secrets.withoutUserInfo(folder);
    }
}

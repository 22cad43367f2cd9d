package dev.lakeferry.sink.engine;

import dev.lakeferry.common.Locations;
import dev.lakeferry.common.Secrets;
import dev.lakeferry.common.SharedClients;
import dev.lakeferry.sink.internal.paimon.LocalFiles;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.FileSystemSchemaManager;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTableFactory;

/** A table that is known by its folder alone. */
final class FolderAccess extends TableAccess {
    private static final long serialVersionUID = 1L;
    private static final SharedClients<FileIO> STORES = new SharedClients<>();

    private final Path path;

    FolderAccess(String location, Map<String, String> fileOptions) {
        super(Secrets.withoutUserInfo(Locations.normalize(location)), fileOptions);
        this.path = new Path(Locations.normalize(location));
    }

    @Override
    boolean doExists() throws IOException {
        try (var lease = files()) {
            FileIO files = lease.client();
            return !SchemaFiles.ids(files, schemas(files)).isEmpty();
        }
    }

    @Override
    OpenTable doLoad() throws IOException {
        SharedClients<FileIO>.Lease lease = files();
        try {
            TableSchema schema = SchemaFiles.latest(lease.client(), schemas(lease.client()))
                    .orElseThrow(
                            () -> new FileNotFoundException(
                                    "the folder holds no schema. Give the table's own folder, such as warehouse/shop.db/orders."));
            return OpenTable.atLatestSchema(this, FileStoreTableFactory.create(lease.client(), path, schema), lease);
        } catch (Throwable e) {
            lease.close();
            throw e;
        }
    }

    @Override
    void checkPlace() throws IOException {
        requireAtomicRename(path);
        try (var lease = files()) {
            if (holdsOtherFiles(lease.client(), path)) {
                throw new IOException(
                        "it holds other files. Give a new or empty folder, such as warehouse/shop.db/orders.");
            }
        }
    }

    static boolean holdsOtherFiles(FileIO files, Path folder) throws IOException {
        return files.exists(folder)
                && (!files.isDir(folder)
                        || Arrays.stream(files.listStatus(folder))
                                .anyMatch(entry -> !entry.getPath().getName().matches("schema|[._].*")));
    }

    @Override
    void doCreate(Schema schema) throws Exception {
        try (var lease = files()) {
            FileIO files = lease.client();
            schemas(files).createTable(schema);
        }
    }

    @Override
    TableAccess doMoveAside(String suffix) throws IOException {
        var aside = new FolderAccess(path + suffix, options());
        try (var lease = files()) {
            FileIO files = lease.client();
            // Hadoop would move the table into a folder that exists.
            if (files.exists(aside.path) || !files.rename(path, aside.path)) {
                throw new IOException("it could not be moved to %s.".formatted(aside));
            }
        }
        return aside;
    }

    @Override
    void doAlter(List<SchemaChange> changes) throws Exception {
        try (var lease = files()) {
            FileIO files = lease.client();
            schemas(files).commitChanges(changes);
        }
    }

    private SchemaManager schemas(FileIO files) {
        return new FileSystemSchemaManager(files, path);
    }

    /** A catalog context reads Hadoop's configuration, which a local folder has no use for. */
    SharedClients<FileIO>.Lease files() throws IOException {
        URI uri = path.toUri();
        return STORES.take(
                Arrays.asList(uri.getScheme(), uri.getAuthority(), options()),
                () -> uri.getScheme() == null
                        ? new LocalFiles()
                        : LocalFiles.inPlaceOf(FileIO.get(path, context(Options.fromMap(options())))));
    }
}

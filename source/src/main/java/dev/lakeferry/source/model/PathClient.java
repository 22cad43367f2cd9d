package dev.lakeferry.source.model;

import dev.lakeferry.common.SharedClients;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LockManagers;
import org.jspecify.annotations.Nullable;

/** Loads a table that has no catalog, from its folder or from one metadata file. */
final class PathClient implements TableClient {
    private static final SharedClients<Store> STORES = new SharedClients<>();

    private record Store(Configuration hadoop, FileIO io) implements Closeable {
        @Override
        public void close() {
            io.close();
        }
    }

    private final TableAddress address;
    private final SharedClients<Store>.Lease lease;
    private final Configuration hadoop;
    private final FileIO io;
    private @Nullable TableFolder found;
    private @Nullable Table fixed;

    PathClient(TableAddress address) {
        this.address = address;
        this.lease = STORES.take(address.properties(), () -> {
            Configuration settings = HadoopSettings.of(address);
            return new Store(settings, HadoopSettings.fileIO(address, settings));
        });
        this.hadoop = lease.client().hadoop();
        this.io = lease.client().io();
    }

    @Override
    public Table load() {
        if (address.fixed()) {
            fixed = fromFile();
            return fixed;
        }
        return fromFolder();
    }

    @Override
    public Table poll() {
        TableFolder folder = found;
        Table table = folder == null ? fixed : folder.poll(() -> read(folder.root()));
        return table == null ? load() : table;
    }

    private @Nullable Table read(Path root) {
        var operations = new FolderOperations(root, io, hadoop);
        return operations.current() == null ? null : new BaseTable(operations, address.toString());
    }

    private Table fromFile() {
        if (!io.newInputFile(address.name()).exists()) {
            throw new NoSuchTableException("Cannot find the Iceberg metadata file %s. Check the path.", address);
        }
        TableMetadata metadata = MetadataFile.read(address, io.newInputFile(address.name()));
        return new BaseTable(new StaticTableOperations(metadata, io), address.toString());
    }

    private Table fromFolder() {
        for (Path root = new Path(address.name()); ; root = root.getParent()) {
            TableFolder folder =
                    found != null && found.root().equals(root) ? found : new TableFolder(address, root, hadoop);
            Table table = folder.load(() -> read(folder.root()));
            if (table != null) {
                found = folder;
                return table;
            }
            if (!root.getName().equals("metadata")) {
                throw noTableIn(root);
            }
        }
    }

    private NoSuchTableException noTableIn(Path folder) {
        try {
            FileSystem files = folder.getFileSystem(hadoop);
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

    @Override
    public SharedClients<?>.Lease lease() {
        return lease;
    }

    /** A Hadoop table with a FileIO of our choice. Its commits rest on an atomic rename, so it needs no lock. */
    private static final class FolderOperations extends HadoopTableOperations {
        FolderOperations(Path folder, FileIO io, Configuration hadoop) {
            super(folder, io, hadoop, LockManagers.defaultLockManager());
        }
    }
}

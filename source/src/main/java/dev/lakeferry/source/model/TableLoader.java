package dev.lakeferry.source.model;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.MissingJars;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.io.Closeable;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads a table's newest state, which is cheap while the table is quiet. The loaders of one catalog share its client. One connects on
 * first use, and again after a failure, since some clients never recover: Iceberg's REST client gives up on a token that it once
 * failed to refresh, and its JDBC pool keeps a dead connection.
 */
@Internal
public final class TableLoader implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(TableLoader.class);
    private static final String S3_JARS = "the jar org.apache.iceberg:iceberg-aws-bundle:1.12.0";
    private static final String S3_FOLDER_JARS =
            "org.apache.hadoop:hadoop-aws:3.4.2 with its dependencies or, for a metadata file with io-impl=org.apache.iceberg.aws.s3.S3FileIO, "
                    + S3_JARS;

    private final TableAddress address;
    private final FileIO files;
    private @Nullable TableClient client;
    private volatile @Nullable Table newest;
    private boolean closed;

    /** Iceberg keeps each manifest list that was read inside the metadata, so such metadata is parsed anew and not kept. */
    private volatile boolean filesRead;

    TableLoader(TableAddress address) {
        this.address = address;
        this.files = new RenewingFileIO(this, address);
    }

    /**
     * Loads the table, or throws an exception whose message is for the user. The table's files stay readable until this
     * loader is closed, however often its client is replaced and its credentials expire.
     */
    public synchronized Table load() {
        Table loaded = explained(this::loadOrReconnect);
        if (!(loaded instanceof BaseTable base)) {
            throw new Refusal(
                    "Cannot read %s: it is a metadata table. Name the table that it describes.".formatted(address));
        }
        Snapshot head = base.currentSnapshot();
        if (head != null && head.keyId() != null) {
            throw RenewingFileIO.encrypted(address, head.manifestListLocation());
        }
        return new BaseTable(new PinnedOperations(base.operations()), base.name(), base.reporter()) {
            private static final long serialVersionUID = 1L;

            @Override
            public FileIO io() {
                return files;
            }
        };
    }

    /** The identity of a table. Some version 1 tables have no uuid, and go by their location. */
    public static String uuid(Table table) {
        String uuid = ((HasTableOperations) table).operations().current().uuid();
        return uuid == null ? table.location() : uuid;
    }

    /** If two loads give equal values, nothing was committed between them. */
    public static List<Object> version(Table table) {
        TableMetadata metadata = ((HasTableOperations) table).operations().current();
        return List.of(uuid(table), String.valueOf(metadata.metadataFileLocation()), metadata.lastUpdatedMillis());
    }

    /** A file as the table's own FileIO gives it, which does not renew its credentials. Call it after {@link #load}. */
    public InputFile unwrapped(StoredFile file) {
        return newest().io().newInputFile(file.path(), file.bytes());
    }

    void noteRead() {
        filesRead = true;
    }

    /** The table as its client last gave it. Hold it while using its FileIO, which a REST catalog otherwise closes. */
    Table newest() {
        return requireNonNull(newest);
    }

    /**
     * Gets new credentials after a read through {@code failed} has failed, unless that was done since. If the table comes
     * with none of its own, it takes a new client.
     *
     * @return whether the read is worth trying again
     */
    @SuppressWarnings("ReferenceEquality") // It asks whether these very objects are still the newest.
    synchronized boolean renew(Table failed, Exception failure) {
        if (closed || interrupted(failure)) {
            return false;
        }
        if (!address.inCatalog()) {
            // Only a catalog has new credentials to give, but the FileIO may have been replaced under the read.
            return failed.io() != newest().io();
        }
        if (failed == newest) {
            LOG.warn("A read of {} failed, so its credentials are renewed: {}", address, reason(failure));
            try {
                explained(() -> renewed(failed));
            } catch (RuntimeException e) {
                failure.addSuppressed(e);
                return false;
            }
        }
        return true;
    }

    @SuppressWarnings("ReferenceEquality") // A new FileIO is the sign of new credentials.
    private Table renewed(Table failed) {
        filesRead = true;
        TableClient before = client;
        Table loaded = loadOrReconnect();
        if (loaded.io() != failed.io() || client != before) {
            return loaded;
        }
        requireNonNull(client).lease().failed();
        return reconnect();
    }

    private Table loadOrReconnect() {
        boolean anew = filesRead;
        filesRead = false;
        if (client != null && !closed) {
            try {
                return load(client, anew ? client::load : client::poll);
            } catch (RuntimeException e) {
                if (interrupted(e)) {
                    throw e;
                }
                LOG.warn("Loading {} failed, and is tried again: {}", address, reason(e));
            }
        }
        return reconnect();
    }

    /** The old client stays until a new one works, so files can still be read while the catalog is down. */
    private Table reconnect() {
        if (closed) {
            throw new IllegalStateException("Cannot load %s: its loader is closed.".formatted(address));
        }
        for (boolean first = true; ; first = false) {
            TableClient fresh = address.inCatalog() ? new CatalogClient(address) : new PathClient(address);
            TableClient spare = fresh;
            try {
                Table loaded = load(fresh, fresh::load);
                spare = client;
                client = fresh;
                return loaded;
            } catch (RuntimeException e) {
                // A client that other tables hold may have died while they were idle.
                if (!first || fresh.lease().isNew() || !blamesClient(e)) {
                    throw e;
                }
            } finally {
                IOUtils.closeQuietly(spare);
            }
        }
    }

    private Table load(TableClient through, Supplier<Table> load) {
        try {
            Table loaded = load.get();
            through.lease().worked();
            newest = loaded;
            return loaded;
        } catch (RuntimeException e) {
            if (blamesClient(e)) {
                through.lease().failed();
            }
            throw e;
        }
    }

    /** A table that is gone or damaged must not cost the others their client. */
    private static boolean blamesClient(RuntimeException failure) {
        return !(failure instanceof NoSuchTableException || failure instanceof Refusal || interrupted(failure));
    }

    private Table explained(Supplier<Table> load) {
        try {
            return Secrets.hiding(address.properties(), load::get);
        } catch (RuntimeException | NoClassDefFoundError e) {
            MissingJars.check(e, "Iceberg table " + address, address.inCatalog() ? S3_JARS : S3_FOLDER_JARS);
            if (address.inCatalog()
                    && !(e instanceof Refusal)
                    && !String.valueOf(e.getMessage()).matches("(?s)Cannot (find|open Iceberg table) .*")) {
                throw new IllegalStateException("Cannot open Iceberg table %s: %s".formatted(address, reason(e)), e);
            }
            throw e;
        }
    }

    private String reason(Throwable failure) {
        return Secrets.hide(String.valueOf(ExceptionUtils.getRootCause(failure).getMessage()), address.properties());
    }

    private static boolean interrupted(Exception failure) {
        return Thread.currentThread().isInterrupted()
                || ExceptionUtils.getRootCause(failure) instanceof InterruptedException;
    }

    /** It never throws, since Flink ends the whole TaskManager if a task fails to close. */
    @Override
    public synchronized void close() {
        closed = true;
        IOUtils.closeQuietly(client);
    }
}

package dev.lakeferry.source.model;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.MissingJars;
import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.io.Closeable;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads a table, anew each time: a refresh would not notice that it was dropped and made again. It connects on first
 * use, and again after a failure, since some clients never recover: Iceberg's REST client gives up on a token that it
 * once failed to refresh, and its JDBC pool keeps a dead connection.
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
        return new BaseTable(base.operations(), base.name(), base.reporter()) {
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

    /** The table as its client last gave it. Hold it while using its FileIO, which a REST catalog otherwise closes. */
    Table newest() {
        return requireNonNull(newest);
    }

    /**
     * Gets new credentials after a read through {@code failed} has failed, unless that was done since. It takes a new
     * client, since the old one may answer from its cache.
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
                explained(this::reconnect);
            } catch (RuntimeException e) {
                failure.addSuppressed(e);
                return false;
            }
        }
        return true;
    }

    private Table loadOrReconnect() {
        if (client != null && !closed) {
            try {
                Table loaded = client.load();
                newest = loaded;
                return loaded;
            } catch (RuntimeException e) {
                if (interrupted(e)) {
                    throw e;
                }
                LOG.warn("Loading {} failed, and is tried again with a new client: {}", address, reason(e));
            }
        }
        return reconnect();
    }

    /** The old client stays until a new one works, so files can still be read while the catalog is down. */
    private Table reconnect() {
        if (closed) {
            throw new IllegalStateException("Cannot load %s: its loader is closed.".formatted(address));
        }
        TableClient fresh = address.inCatalog() ? new CatalogClient(address) : new PathClient(address);
        TableClient spare = fresh;
        try {
            Table loaded = fresh.load();
            newest = loaded;
            spare = client;
            client = fresh;
            return loaded;
        } finally {
            IOUtils.closeQuietly(spare);
        }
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

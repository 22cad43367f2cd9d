package dev.lakeferry.source.model;

import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * The operations of one table that a {@link TableLoader} has given. They stay at its metadata while the loader polls through the same
 * operations underneath, so a plan sees one state. Only a refresh or a commit through this very table moves them.
 */
final class PinnedOperations implements TableOperations {
    private final TableOperations polled;
    private volatile TableMetadata pinned;

    PinnedOperations(TableOperations polled) {
        this.polled = polled;
        synchronized (polled) {
            this.pinned = polled.current();
        }
    }

    @Override
    public TableMetadata current() {
        return pinned;
    }

    @Override
    public TableMetadata refresh() {
        synchronized (polled) {
            pinned = polled.refresh();
            return pinned;
        }
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
        synchronized (polled) {
            polled.commit(base, metadata);
            pinned = polled.current();
        }
    }

    @Override
    public TableOperations temp(TableMetadata uncommitted) {
        return polled.temp(uncommitted);
    }

    @Override
    public FileIO io() {
        return polled.io();
    }

    @Override
    public EncryptionManager encryption() {
        return polled.encryption();
    }

    @Override
    public String metadataFileLocation(String fileName) {
        return polled.metadataFileLocation(fileName);
    }

    @Override
    public LocationProvider locationProvider() {
        return polled.locationProvider();
    }
}

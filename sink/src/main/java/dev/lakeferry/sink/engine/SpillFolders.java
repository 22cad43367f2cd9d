package dev.lakeferry.sink.engine;

import org.apache.paimon.disk.FileIOChannel;
import org.apache.paimon.disk.IOManagerImpl;

/** Paimon's temporary files, under names that any partition value leaves valid. */
@SuppressWarnings("try") // Paimon's close() declares Exception.
final class SpillFolders extends IOManagerImpl {

    SpillFolders(String[] folders) {
        super(folders);
    }

    /** The prefix of a lookup file holds the partition's values unescaped, slashes included. */
    @Override
    public FileIOChannel.ID createChannel(String prefix) {
        return createChannel();
    }
}

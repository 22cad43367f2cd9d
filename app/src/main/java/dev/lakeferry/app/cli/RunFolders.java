package dev.lakeferry.app.cli;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * Gives this process a folder of its own inside each temp folder, and removes those of processes that were killed. A
 * process holds a lock on a file in its folder, which the operating system lets go of however the process ends. Nothing
 * outside such folders is ever removed.
 */
public final class RunFolders {
    private static final String PREFIX = "lakeferry-run-";
    private static final String LOCK = "lakeferry.lock";
    private static final String JAVA_TEMP = "java.io.tmpdir";
    private static final long GRACE_SECONDS = 2;
    private static final int REMOVAL_ATTEMPTS = 3;

    // By temp folder. Each lock lasts as long as its channel is open and reachable.
    private static final Map<Path, Claim> CLAIMS = new HashMap<>();
    private static final CountDownLatch COMMAND_ENDED = new CountDownLatch(1);

    private record Claim(Path folder, FileChannel lock) {}

    private RunFolders() {}

    /** Runs the process's command with Java's temp folder, where libraries unpack jars and native code, moved into ours. */
    public static int around(IntSupplier command) {
        try {
            // Files.createTempDirectory, which has run by the time this is set, keeps to the folder that it first saw.
            // That is why the demo's tables outlive the process.
            System.setProperty(
                    JAVA_TEMP, in(Path.of(System.getProperty(JAVA_TEMP))).toString());
        } catch (IOException unusable) {
            // Not every command needs a temp folder, and one that does says so itself.
        }
        try {
            return command.getAsInt();
        } finally {
            COMMAND_ENDED.countDown();
        }
    }

    /** This process's folder inside the given one. It is removed when the process exits. */
    static synchronized Path in(Path temp) throws IOException {
        Path parent = (Files.isDirectory(temp) ? temp : Files.createDirectories(temp)).toRealPath();
        Claim claim = CLAIMS.get(parent);
        while (claim == null) {
            claim = tryClaim(parent);
            if (claim != null) {
                CLAIMS.put(parent, claim);
                Path folder = claim.folder();
                Runtime.getRuntime().addShutdownHook(new Thread(() -> removeAtExit(folder), "lakeferry-temp"));
                removeAbandoned(parent, folder);
            }
        }
        return claim.folder();
    }

    /** Null if another process took the new folder for an abandoned one, in the moment before it was locked. */
    private static @Nullable Claim tryClaim(Path parent) throws IOException {
        Path folder = Files.createTempDirectory(parent, PREFIX);
        FileChannel lock;
        try {
            lock = FileChannel.open(folder.resolve(LOCK), CREATE_NEW, WRITE);
        } catch (NoSuchFileException removed) {
            return null;
        }
        try {
            if (lock.tryLock() == null || !Files.exists(folder.resolve(LOCK))) {
                lock.close();
                return null;
            }
        } catch (IOException noLocksHere) {
            // Then no other process gets the lock either, so none removes the folder.
        }
        return new Claim(folder, lock);
    }

    /** It must not open our own lock file: closing any channel of a file gives up the process's lock on it. */
    private static void removeAbandoned(Path parent, Path own) {
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(parent, PREFIX + "[0-9]*")) {
            for (Path folder : folders) {
                if (!folder.equals(own)) {
                    removeIfAbandoned(folder, own);
                }
            }
        } catch (IOException | DirectoryIteratorException unreadable) {
            // Tidying up is no reason to fail a run.
        }
    }

    private static void removeIfAbandoned(Path folder, Path own) {
        try {
            if (!Files.isDirectory(folder, NOFOLLOW_LINKS)
                    || !Files.getOwner(folder).equals(Files.getOwner(own))) {
                return;
            }
            if (!Files.exists(folder.resolve(LOCK))) {
                // This removes only an empty folder, as left by a kill before the lock file was made.
                Files.delete(folder);
                return;
            }
            try (FileChannel lock = FileChannel.open(folder.resolve(LOCK), WRITE)) {
                if (lock.tryLock() != null) {
                    remove(folder);
                }
            }
        } catch (IOException notNow) {
            // Another run is removing it, or the next one will.
        }
    }

    private static void removeAtExit(Path folder) {
        try {
            // After Ctrl-C, the job should be cancelled before it misses its files.
            var unused = COMMAND_ENDED.await(GRACE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        for (int i = 0; i < REMOVAL_ATTEMPTS && Files.exists(folder); i++) {
            try {
                remove(folder);
            } catch (IOException | UncheckedIOException stillInUse) {
                // Flink is shutting down beside this. What is left after the last attempt, the next run removes.
            }
        }
    }

    /** The lock file goes last, so a removal that is cut short can be finished by the next run. */
    private static void remove(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            for (Path entry : entries.filter(path -> !path.endsWith(LOCK)).toList()) {
                FileUtils.deleteFileOrDirectory(entry.toFile());
            }
        }
        Files.deleteIfExists(folder.resolve(LOCK));
        Files.delete(folder);
    }
}

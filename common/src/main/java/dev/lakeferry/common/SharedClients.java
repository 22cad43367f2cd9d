package dev.lakeferry.common;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * Lets all tables with the same settings use one client of their catalog or store, which is closed when the last of them lets it go. Jobs
 * do not share, since a client loads classes through the job that made it. Any thread may call it.
 */
@Internal
public final class SharedClients<C extends AutoCloseable> {
    /** The settings may hold credentials, so a key is never printed. */
    private record Key(Object settings, @Nullable ClassLoader job) {}

    /** Newest first. An older client stays for as long as some table still uses it. */
    private final Map<Key, Deque<Shared>> clients = new HashMap<>();

    /** Gives the newest client for these settings, or connects if there is none, or if its last use failed. */
    public <E extends Exception> Lease take(Object settings, SupplierWithException<C, E> connect) throws E {
        var key = new Key(settings, Thread.currentThread().getContextClassLoader());
        Lease lease = takeNewest(key);
        if (lease != null) {
            return lease;
        }
        // With no lock held, so that a catalog that hangs holds up neither another catalog nor a task that closes.
        C client = connect.get();
        synchronized (this) {
            lease = takeNewest(key);
            if (lease == null) {
                var shared = new Shared(key, client);
                clients.computeIfAbsent(key, unused -> new ArrayDeque<>()).addFirst(shared);
                return new Lease(shared, true);
            }
        }
        IOUtils.closeQuietly(client);
        return lease;
    }

    private synchronized @Nullable Lease takeNewest(Key key) {
        Deque<Shared> open = clients.get(key);
        return open == null || open.getFirst().failed ? null : new Lease(open.getFirst(), false);
    }

    private final class Shared {
        final Key key;
        final C client;
        int leases;
        volatile boolean failed;

        Shared(Key key, C client) {
            this.key = key;
            this.client = client;
        }
    }

    /** One table's use of a client. */
    public final class Lease implements AutoCloseable {
        private final Shared shared;
        private final boolean isNew;
        private boolean closed;

        private Lease(Shared shared, boolean isNew) {
            this.shared = shared;
            this.isNew = isNew;
            shared.leases++;
        }

        public C client() {
            return shared.client;
        }

        /** Whether the client was made for this lease. */
        public boolean isNew() {
            return isNew;
        }

        /** Some clients never recover, so this one is not handed out again until it has {@link #worked}. */
        public void failed() {
            shared.failed = true;
        }

        public void worked() {
            shared.failed = false;
        }

        /** It never throws, and may be called again. */
        @Override
        public void close() {
            synchronized (SharedClients.this) {
                if (closed) {
                    return;
                }
                closed = true;
                if (--shared.leases > 0) {
                    return;
                }
                clients.computeIfPresent(
                        shared.key, (key, open) -> open.remove(shared) && open.isEmpty() ? null : open);
            }
            IOUtils.closeQuietly(shared.client);
        }
    }
}

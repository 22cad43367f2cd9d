package dev.lakeferry.sync;

import dev.lakeferry.common.Failures;
import dev.lakeferry.sync.internal.table.Detached;
import dev.lakeferry.sync.internal.table.SyncRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.FunctionWithException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks at many tables, a few at a time, since most of that is waiting for a catalog or a store. */
final class EachTable {
    private static final Logger LOG = LoggerFactory.getLogger(EachTable.class);
    private static final int THREADS = 8;

    private EachTable() {}

    /** In the order of the names. A detached table is left alone, and one that fails stops no other. */
    static <T> Map<String, TableOutcome<T>> unlessDetached(
            Map<String, SyncRequest> tables, FunctionWithException<SyncRequest, T, Exception> work)
            throws InterruptedException, ExecutionException {
        ExecutorService pool = Executors.newFixedThreadPool(THREADS, new ExecutorThreadFactory("lakeferry-tables"));
        try {
            List<Future<TableOutcome<T>>> pending = new ArrayList<>();
            tables.forEach((name, request) -> pending.add(pool.submit(() -> attempt(name, request, work))));
            Map<String, TableOutcome<T>> outcomes = new TreeMap<>();
            for (Future<TableOutcome<T>> each : pending) {
                outcomes.put(each.get().table(), each.get());
            }
            return outcomes;
        } finally {
            pool.shutdownNow();
        }
    }

    /** The results that there are, by name. */
    static <T> Map<String, T> results(Map<String, TableOutcome<T>> outcomes) {
        Map<String, T> results = new TreeMap<>();
        outcomes.forEach((name, outcome) -> {
            if (outcome.result() != null) {
                results.put(name, outcome.result());
            }
        });
        return results;
    }

    private static <T> TableOutcome<T> attempt(
            String name, SyncRequest request, FunctionWithException<SyncRequest, T, Exception> work) {
        try {
            return Detached.isOn(request)
                    ? TableOutcome.detached(name, request.target())
                    : TableOutcome.done(name, request, work.apply(request));
        } catch (Exception e) {
            Exception clean = request.hideSecrets(e);
            LOG.warn("Looking at {} failed.", name, clean);
            return TableOutcome.failed(name, request, Failures.line(clean));
        }
    }
}

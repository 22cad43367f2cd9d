package dev.lakeferry.sync;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sync.internal.table.SyncPolicy;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.verify.ComparedTable;
import dev.lakeferry.sync.internal.verify.Comparison;
import dev.lakeferry.sync.internal.warehouse.FixedTables;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** Where and how the jobs on many tables run. */
record Jobs(Configuration flink, @Nullable Integer parallelism) {
    /** For a job that only reads. */
    StreamExecutionEnvironment reading() {
        return FlinkEnvironments.create(VerifyJob.defaults(), flink, parallelism);
    }

    /** Compares all in one job. */
    Map<String, TableOutcome<VerifyResult>> verify(Map<String, SyncRequest> tables, ComparedTable.Reader reader)
            throws Exception {
        Map<String, TableOutcome<Comparison>> opened = EachTable.unlessDetached(tables, request -> {
            if (!request.target().exists()) {
                throw new Refusal(
                        "Cannot verify %s: there is no such table. Run sync first.".formatted(request.target()));
            }
            return Comparison.of(request);
        });
        Iterator<VerifyJob.Found<VerifyResult>> results = VerifyJob.run(
                        reading(), new ArrayList<>(EachTable.results(opened).values()), reader)
                .iterator();
        Map<String, TableOutcome<VerifyResult>> outcomes = new TreeMap<>();
        opened.forEach((name, outcome) -> {
            if (outcome.result() == null) {
                outcomes.put(name, outcome.withoutResult());
            } else {
                VerifyJob.Found<VerifyResult> found = results.next();
                SyncRequest request = requireNonNull(tables.get(name));
                outcomes.put(
                        name,
                        found.result() == null
                                ? TableOutcome.failed(name, request, found.failure())
                                : TableOutcome.done(name, request, found.result()));
            }
        });
        return outcomes;
    }

    /** Catches all up, and returns the failures by name. */
    Map<String, String> catchUp(Map<String, SyncRequest> tables) throws Exception {
        Map<String, String> failures = new TreeMap<>();
        for (TableReport table : SyncJob.ofTables(
                        new FixedTables(tables, Map.of()), true, SyncPolicy.DEFAULT.interval(), flink, parallelism)
                .await()
                .tables()) {
            if (table.failure() != null) {
                failures.put(table.name(), table.failure());
            }
        }
        return failures;
    }
}

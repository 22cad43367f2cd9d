package dev.lakeferry.it.soak;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.RandomHistory;
import dev.lakeferry.sync.internal.plan.JobTables;
import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import dev.lakeferry.sync.testing.SyncJobs;
import dev.lakeferry.sync.testing.TargetRows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.execution.JobClient;

/** Two more tables for the soak's sync job, one with dynamic buckets and one with no key. */
final class OtherTables {
    private final Map<Path, RandomHistory> byTarget = new LinkedHashMap<>();
    private final Map<String, SyncRequest> requests = new HashMap<>();

    private record Fixed(HashMap<String, SyncRequest> tables) implements TableDiscovery {
        @Override
        public Listing list() {
            return new Listing(tables, Map.of());
        }

        @Override
        public void close() {}
    }

    OtherTables(Path folder, int seed, PlanLimits budget) {
        for (boolean keyed : List.of(true, false)) {
            String name = keyed ? "keyed" : "keyless";
            var history = new RandomHistory(folder.resolve(name + "-source"), seed + 500, 2, keyed).steps(1);
            Path target = folder.resolve(name + "-target");
            byTarget.put(target, history);
            requests.put(name, request(history, target, keyed ? Map.of("bucket", "-1") : Map.of(), budget));
        }
    }

    /** Between tables whose files the soak's faults strike. */
    static SyncRequest request(RandomHistory history, Path target, Map<String, String> options, PlanLimits budget) {
        return SyncJobs.request(
                TableAddress.at(history.source().location(), Map.of("io-impl", FlakySourceFiles.class.getName())),
                TableAccess.folder("flaky:" + target, Map.of()),
                options,
                budget);
    }

    /** The job's tables: these, and the soak's own. */
    JobTables.Many with(SyncRequest own) {
        var all = new HashMap<>(requests);
        all.put("own", own);
        return new JobTables.Many(
                SyncContext.newRun(), false, new Fixed(all), own.policy().interval());
    }

    void commit() {
        byTarget.values().forEach(history -> history.steps(1));
    }

    void assertEqual(JobClient job) {
        byTarget.forEach((target, history) -> {
            SyncJobs.await(job, () -> Files.exists(target.resolve("snapshot")));
            SyncJobs.awaitEqual(job, history.source(), target);
            TargetRows.assertEverySnapshotEqual(history.source(), PaimonTables.load(target));
        });
    }
}

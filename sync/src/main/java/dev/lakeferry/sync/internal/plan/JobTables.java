package dev.lakeferry.sync.internal.plan;

import dev.lakeferry.sync.internal.table.SyncContext;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;

/** The tables of a job. */
@Internal
public sealed interface JobTables extends Serializable {
    /** Names the job in its targets' commits. */
    String run();

    /** Whether the job ends once its tables have caught up. */
    boolean once();

    /** One table, which was found fit before the job was submitted. Its failures are the job's. */
    record One(SyncContext sync) implements JobTables {
        @Override
        public String run() {
            return sync.run();
        }

        @Override
        public boolean once() {
            return sync.request().once();
        }
    }

    /** Those that are listed from time to time. Each fails alone. */
    record Many(String run, boolean once, TableDiscovery discovery, Duration interval) implements JobTables {}
}

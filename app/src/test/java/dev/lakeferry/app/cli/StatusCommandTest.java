package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.OtherJob;
import java.io.IOException;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.Test;

class StatusCommandTest extends CliTestBase {
    @Test
    void statusGivesBothPositionsAndTheLag() throws IOException {
        var source = TestTable.orders(from());
        long synced = source.append(0, 10);
        assertSyncs(source);
        source.append(10, 11);
        source.append(11, 12);

        assertThat(command("status").succeeds().out()).contains("" + source.head(), "" + synced, "2 snapshots");
        var json = JsonUtil.mapper()
                .readTree(command("status", "--json").succeeds().out());
        assertThat(json.get("source_snapshot").asLong()).isEqualTo(source.head());
        assertThat(json.get("target_snapshot").asLong()).isEqualTo(synced);
        assertThat(json.get("snapshots_behind").asInt()).isEqualTo(2);
        assertThat(json.get("lag_millis").asLong()).isPositive();
    }

    @Test
    void anEqualTargetIsUpToDate() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);

        assertThat(command("status").succeeds().out()).contains("up to date").doesNotContain("Problem");
        assertThat(command("status", "--json").succeeds().out()).contains("\"up_to_date\":true", "\"problem\":null");
    }

    @Test
    void aProblemIsPrintedInTheWordsOfSync() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        new OtherJob(to()).write(99);

        Cli stopped = once();
        stopped.fails("another writer", "--resync");
        assertThat(command("status").succeeds().out())
                .contains("Problem: " + stopped.err().strip())
                .doesNotContain("up to date");
        assertThat(command("status", "--json").succeeds().out()).contains("\"up_to_date\":false", "another writer");
    }

    @Test
    void aNoteIsNoProblem() {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        source.append(10, 12);
        source.expireAllButHead();

        assertThat(command("status").succeeds().out()).contains("Note:", "expired");
        assertThat(command("status", "--json").succeeds().out())
                .contains("\"up_to_date\":false", "\"problem\":null", "expired");
        assertThat(command("status", "--on-expired", "stop").succeeds().out()).contains("Problem:", "expired");
    }
}

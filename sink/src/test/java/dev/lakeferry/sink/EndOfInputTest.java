package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.runtime.execution.ExecutionState;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EndOfInputTest extends SinkTestBase {
    private static final String NO_CHECKPOINTS = "execution.checkpointing.interval=";

    @ParameterizedTest
    @ValueSource(strings = {"", NO_CHECKPOINTS, "pipeline.operator-chaining.enabled=false"})
    void aStreamThatEndsBeforeItsFirstCheckpointIsCommitted(String settings) throws Exception {
        PaimonTable table = create("primary-key=k bucket=2");
        feed.add("a,1,1 a,2,2 a,3,3 -D,a,2");

        start(table, 2, settings).finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,1", "a,3,3");
        assertThat(snapshots(table)).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"primary-key=k bucket=2", "primary-key=p,k partition=p", "", "bucket=2 bucket-key=k"})
    void aBatchJobIsCommitted(String options) throws Exception {
        PaimonTable table = create(options);

        batch(PaimonSink.forTable(table), "a,1,1 b,2,2 a,3,3");

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,1", "b,2,2", "a,3,3");
    }

    @ParameterizedTest
    @CsvSource({"true,''", "false,''", "true," + NO_CHECKPOINTS, "false," + NO_CHECKPOINTS})
    void aStopCommitsEverythingAndTheJobCanGoOn(boolean drain, String settings) throws Exception {
        PaimonTable table = create("");
        feed.add("a,1 a,2 a,3");

        String savepoint = start(table, 2, settings).stop(drain);
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2", "a,3");
        feed.add("a,4");
        start(table, 2, settings + " " + from(savepoint)).finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2", "a,3", "a,4");
    }

    @Test
    void aWriterThatFinishesEarlyKeepsItsRowsThroughAFailure() throws Exception {
        PaimonTable table = create("");
        feed = new Feed(2);
        feed.add("a,1");
        feed.add(1, Rows.parse("b,1 b,2"));
        feed.end(1);
        Job job = start(table);
        await(() -> job.tryCheckpoint() && job.states().contains(ExecutionState.FINISHED));
        job.checkpoint();

        feed.add("a,2");
        feed.crash();
        await(() -> feed.restarts() == 1);
        job.finish();

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1", "a,2", "b,1", "b,2");
    }

    @Test
    void checkpointsWithNoRowsMakeNoSnapshot() throws Exception {
        PaimonTable table = create("primary-key=k bucket=1");
        Job job = start(table);
        job.checkpoint();
        feed.add("a,1");
        job.checkpoint();
        job.checkpoint();
        job.finish();

        assertThat(snapshots(table)).hasSize(1);
    }
}

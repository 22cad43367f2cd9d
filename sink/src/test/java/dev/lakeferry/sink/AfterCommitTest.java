package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.partition.actions.PartitionMarkDoneAction;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class AfterCommitTest extends SinkTestBase {
    private static final String DAYS =
            "partition=p partition.time-interval=1d partition.idle-time-to-done=1h partition.mark-done-action.mode=watermark ";
    private static final List<String> MARKED = new CopyOnWriteArrayList<>();
    private static final AtomicBoolean FAIL = new AtomicBoolean();

    /** Notes each partition with the rows that the table has at that moment. */
    public static final class Recorder implements PartitionMarkDoneAction {
        private FileStoreTable table;

        @Override
        public void open(FileStoreTable opened, CoreOptions options) {
            table = opened;
        }

        @Override
        public void markDone(String partition) throws IOException {
            if (FAIL.getAndSet(false)) {
                throw new IOException("Failed by the test.");
            }
            MARKED.add(partition + PaimonTables.rows(table).size());
        }

        @Override
        public void close() {}
    }

    @Test
    void aPartitionIsMarkedDoneOnceItIsIdleThoughTheJobWasRestoredInBetween() throws Exception {
        PaimonTable table = create(DAYS);
        Job first = start(table);
        feed.add("2026-01-01,1 2026-01-02,2 no-day,3");
        feed.watermark(millis("2026-01-02T00:30:00Z"));
        String savepoint = first.stop(false);
        assertThat(done()).isEmpty();

        Job second = start(table, 3, from(savepoint));
        feed.watermark(millis("2026-01-02T01:30:01Z"));
        second.stop(false);

        assertThat(done()).containsExactly("p=2026-01-01");
    }

    @Test
    void aMarkThatFailsIsMadeAfterTheRestartAndNeverBeforeItsRows() throws Exception {
        PaimonTable table = create(DAYS
                + "partition.end-input-to-done=true partition.mark-done-action=custom partition.mark-done-action.custom.class="
                + Recorder.class.getName());
        Job job = start(table);
        feed.add("2026-01-01,1 2026-01-01,2");
        job.checkpoint();
        FAIL.set(true);
        feed.watermark(millis("2026-01-03T00:00:00Z"));
        job.checkpoint();
        await(() -> !MARKED.isEmpty());
        feed.add("2026-01-03,3");
        job.finish();

        assertThat(feed.restarts()).isEqualTo(1);
        assertThat(MARKED).containsExactly("p=2026-01-01/2", "p=2026-01-03/3");
    }

    @Test
    void aBatchJobMarksWhatItWrote() throws Exception {
        PaimonTable table = create("partition=p");
        batch(PaimonSink.forTable(table), "a,1");
        batch(
                PaimonSink.forTable(table)
                        .jobOption("partition.end-input-to-done", "true")
                        .jobOption("partition.mark-done-action", "SUCCESS-FILE, success-file,"),
                "b,1 c,1");

        assertThat(done()).containsExactly("p=b", "p=c");
    }

    @Test
    void aSuccessFileThatPaimonCannotReadIsNamed() throws Exception {
        PaimonTable table = create("partition=p partition.end-input-to-done=true");
        Path mark = Files.createFile(
                Files.createDirectories(tableFolder().resolve("p=a")).resolve("_SUCCESS"));

        assertThatThrownBy(() -> batch(PaimonSink.forTable(table), "a,1"))
                .hasStackTraceContaining(
                        "the _SUCCESS file of partition p=a/ is damaged, or is not Paimon's. Delete it");

        Files.delete(mark);
        batch(PaimonSink.forTable(table), "a,2");
        assertThat(done()).containsExactly("p=a");
    }

    @Test
    void eachSavepointIsTaggedWithItsRows() throws Exception {
        PaimonTable table = create("primary-key=k bucket=2 deletion-vectors.enabled=true sink.savepoint.auto-tag=true");
        Job job = start(table);
        feed.add("a,1,1");
        job.savepoint();
        feed.add("a,1,2");
        job.checkpoint();
        feed.add("a,1,3");
        job.stop(false);

        assertThat(tagged(table)).isEqualTo(Map.of("savepoint-1", List.of("a,1,1"), "savepoint-3", List.of("a,1,3")));
    }

    @Tag("slow")
    @Test
    void aSavepointThatWasNeverCommittedIsTaggedAfterItsRestore() throws Exception {
        PaimonTable table = create("sink.savepoint.auto-tag=true");
        Job first = start(table);
        feed.add("a,1");
        String savepoint = first.savepoint();
        first.cancel();

        feed.add("a,2");
        start(table, 1, from(savepoint)).stop(true);

        assertThat(tagged(table))
                .isEqualTo(Map.of("savepoint-1", List.of("a,1"), "savepoint-2", List.of("a,1", "a,2")));
    }

    private static Map<String, List<String>> tagged(PaimonTable target) {
        FileStoreTable table = PaimonTables.load(target);
        return table.tagManager().allTagNames().stream()
                .collect(Collectors.toMap(
                        name -> name,
                        name -> Rows.text(PaimonTables.rows(table.copy(Map.of("scan.tag-name", name)))).stream()
                                .sorted()
                                .toList()));
    }

    private List<String> done() {
        return PaimonTables.donePartitions(tableFolder());
    }

    private static long millis(String time) {
        return Instant.parse(time).toEpochMilli();
    }
}

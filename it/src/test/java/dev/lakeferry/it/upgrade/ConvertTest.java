package dev.lakeferry.it.upgrade;

import static dev.lakeferry.it.upgrade.StockJobs.ORDERS;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.peer.PeerRun;
import dev.lakeferry.it.upgrade.StockJobs.Job;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.PostponedRows;
import dev.lakeferry.source.testing.TestTable;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.testutils.CommonTestUtils;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class ConvertTest {
    @RegisterExtension
    static final MiniClusterExtension FLINK = new MiniClusterExtension(new MiniClusterResourceConfiguration.Builder()
            .setConfiguration(UpgradedJob.loopback())
            .setNumberSlotsPerTaskManager(3)
            .build());

    @TempDir
    Path folder;

    private Job job;
    private Path converted;
    private String advice;

    static Stream<Arguments> jobs() {
        return StockJobs.onEachPeer(
                "legacy-queued-heap-append",
                "legacy-rocksdb-uids-keyed-stop",
                "legacy-append-drain",
                "legacy-keyed-vectors",
                "flip27-rocksdb-native-uids-append",
                "flip27-heap-compressed-stop",
                "flip27-filtered-heap-uids",
                "flip27-bounded-heap",
                "flip27-dynamic-drain",
                "flip27-dynamic-partitioned-chores",
                "flip27-keyed-postponed",
                "flip27-keyed-merged",
                "flip27-append-merged",
                "flip27-append-tracked",
                "append");
    }

    @ParameterizedTest
    @MethodSource("jobs")
    void swappedJobLosesAndRepeatsNothing(Peer peer, String name) throws Exception {
        job = StockJobs.copy(peer, name, folder);
        Map<Path, ByteBuffer> before = contents(job.savepoint());
        convert();
        assertThat(contents(job.savepoint())).isEqualTo(before);
        FileUtils.deleteDirectory(job.savepoint().toFile());
        converted = Files.move(converted, folder.resolve("moved"));

        restore(name, ORDERS.location()).env().execute();

        assertWhole(name);
    }

    @Test
    void savepointOfFlink1RestoresOnFlink1() throws Exception {
        String name = "legacy-queued-heap-append";
        job = StockJobs.copy(Peer.FLINK_1_20, name, folder);
        convert();
        String classpath = Stream.concat(
                        entries(System.getProperty("java.class.path"), "(?!.*(apache.flink|esotericsoftware)).*"),
                        entries(Peer.FLINK_1_20.classpath(), "(?!.*(iceberg|paimon)-flink).*"))
                .collect(joining(File.pathSeparator));

        String output = new PeerRun(classpath, UpgradedJob.class.getName())
                .arguments(name, ORDERS.location(), converted, job.target(), advice)
                .run();

        assertThat(output).contains(ORDERS.rows().size() + " ids, counts " + countsOf(ORDERS.rows()));
        StockJobs.assertRows(job.target(), ORDERS.rows());
    }

    @Test
    void followingJobGoesOnAndItsOwnSavepointShowsWhereItStands() throws Exception {
        String name = "flip27-keyed-stop";
        job = StockJobs.copy(Peer.FLINK_2_2, name, folder);
        convert(
                "--uid",
                idOf("Iceberg source") + "=orders in",
                "--uid",
                idOf("Paimon sink").toUpperCase(Locale.ROOT) + "=orders out");
        assertThat(advice).contains("set .uid(\"orders in\")", "set .uid(\"orders out\")");

        JobClient running =
                restore(name + "-following", ORDERS.location()).env().executeAsync();
        var result = running.getJobExecutionResult();
        int rows = ORDERS.rows().size();
        CommonTestUtils.waitUtil(
                () -> PaimonTables.rows(job.target()).size() >= rows || result.isDone(),
                Duration.ofMinutes(2),
                "Rows are missing");
        String own = running.stopWithSavepoint(false, folder.toUri().toString(), SavepointFormatType.CANONICAL)
                .get();

        assertWhole(name);
        assertThat(SavepointCli.run("inspect", own))
                .contains("Iceberg source (Lakeferry)", "uid 'orders in'", "Paimon sink (Lakeferry)")
                .containsPattern("table uuid +" + ORDERS.uuid())
                .containsPattern("last snapshot id +" + ORDERS.snapshotId())
                .containsPattern("pending splits +0 ")
                .containsPattern("commit user +\\S+")
                .containsPattern("uncommitted files +0, with 0 rows");
        assertThatThrownBy(() -> SavepointCli.run("convert", own, "--out", folder.resolve("again")))
                .hasMessageContaining("holds no state of a stock Iceberg source or Paimon sink");
    }

    @ParameterizedTest
    @EnumSource
    void savepointThatTheStockJobOutranIsRefused(Peer peer) throws Exception {
        job = StockJobs.copy(peer, "flip27-append-overrun", folder);
        convert();

        assertRefused("flip27-append", ORDERS.location(), "it is older than the table");
    }

    @Test
    void secondJobFromOneConvertedSavepointIsRefused() throws Exception {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-compressed-append", folder);
        convert();
        restore("flip27-append", ORDERS.location()).env().execute();

        assertRefused("flip27-append", ORDERS.location(), "another job from the same savepoint");
    }

    @Test
    void sourceOnAnotherTableIsRefusedBeforeItReads() throws Exception {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-heap-compressed-stop", folder);
        convert();
        String other = TestTable.orders(folder.resolve("other")).location();

        assertThatThrownBy(() -> restore("flip27-heap", other).env().execute())
                .hasStackTraceContaining("snapshot " + StockJobs.SNAPSHOT_ID)
                .hasStackTraceContaining("or the savepoint is of another table");
        assertThat(UpgradedJob.COUNTS).isEmpty();
    }

    @Test
    void boundedStockReadCannotBeFollowed() throws Exception {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-bounded-heap", folder);
        convert();

        assertThatThrownBy(() -> restore("flip27-heap-following", ORDERS.location())
                        .env()
                        .execute())
                .hasStackTraceContaining("Call bounded() to finish that read");
    }

    @Test
    void stockSavepointThatWasNotConvertedIsRefused() throws Exception {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-filtered-heap-uids", folder);
        convert();
        converted = job.savepoint();

        assertThatThrownBy(() -> restore("flip27-heap", ORDERS.location()).env().execute())
                .hasStackTraceContaining("lakeferry savepoint convert");
        assertThat(UpgradedJob.COUNTS).isEmpty();
    }

    @Test
    void unfitOptionsAreRefusedAndNothingIsWritten() throws Exception {
        job = StockJobs.copy(Peer.FLINK_2_2, "flip27-rocksdb-native-uids-append", folder);
        Map<Path, ByteBuffer> before = contents(folder);

        assertThatThrownBy(() -> SavepointCli.run("convert", job.savepoint(), "--out", job.savepoint() + "/new/"))
                .hasMessageContaining("That would change the savepoint itself");
        assertThatThrownBy(() -> SavepointCli.run("convert", job.savepoint(), "--out", job.target()))
                .hasMessageContaining("That is not an empty folder");
        assertThatThrownBy(() -> convert("--uid", "abc=a")).hasMessageContaining("stateful operator with the id abc");
        assertThatThrownBy(() -> convert("--uid", idOf("Iceberg source") + "=count"))
                .hasMessageContaining("Choose another uid");
        assertThat(contents(folder)).isEqualTo(before);
    }

    private void convert(String... options) {
        converted = folder.resolve("converted savepoint");
        advice = SavepointCli.run(
                Stream.concat(Stream.of("convert", job.savepoint(), "--out", converted), Arrays.stream(options))
                        .toArray());
    }

    private String idOf(String connector) {
        return SavepointCli.run("inspect", job.savepoint())
                .replaceFirst("(?s).*" + connector + ".*?operator +(\\w+).*", "$1");
    }

    private UpgradedJob restore(String name, String source) {
        return new UpgradedJob(name, source, converted, job.target(), advice);
    }

    private void assertRefused(String name, String source, String reason) {
        int snapshots = PaimonTables.snapshots(PaimonTables.load(job.target())).size();
        assertThatThrownBy(() -> restore(name, source).env().execute()).hasStackTraceContaining(reason);
        assertThat(PaimonTables.snapshots(PaimonTables.load(job.target()))).hasSize(snapshots);
    }

    private void assertWhole(String name) {
        List<List<Object>> rows = expectedRows(name);
        if (name.contains("postponed")) {
            PostponedRows.compactInOneTask(PaimonTables.load(job.target()));
        }
        if (name.contains("chores")) {
            assertThat(PaimonTables.donePartitions(job.target()))
                    .containsExactly("region=r0", "region=r1", "region=r2");
            assertThat(PaimonTables.load(job.target()).tagManager().allTagNames())
                    .containsExactly("savepoint-2");
        }
        if (UpgradedJob.hasSink(name)) {
            StockJobs.assertRows(job.target(), rows);
        }
        if (UpgradedJob.hasUserState(name)) {
            assertThat(UpgradedJob.SEEN.stream().sorted().toList())
                    .isEqualTo(rows.stream().map(row -> row.get(0)).sorted().toList());
            assertThat(UpgradedJob.COUNTS).isEqualTo(countsOf(rows));
        }
    }

    private static List<List<Object>> expectedRows(String name) {
        if (name.equals("append")) {
            return LongStream.range(0, UpgradedJob.SEQUENCE_LENGTH)
                    .mapToObj(id -> List.<Object>of(id, "r0"))
                    .toList();
        }
        return ORDERS.rows(name.contains("bounded") ? StockJobs.SNAPSHOT_ID : ORDERS.snapshotId()).stream()
                .filter(row -> !name.contains("filtered") || !UpgradedJob.FILTERED_OUT.contains((Long) row.get(0)))
                .toList();
    }

    private static Map<Long, Long> countsOf(List<List<Object>> rows) {
        return rows.stream().collect(groupingBy(row -> (Long) row.get(0) % UpgradedJob.KEYS, TreeMap::new, counting()));
    }

    private static Stream<String> entries(String classpath, String pattern) {
        return Arrays.stream(classpath.split(File.pathSeparator)).filter(entry -> entry.matches(pattern));
    }

    private static Map<Path, ByteBuffer> contents(Path root) throws IOException {
        Map<Path, ByteBuffer> contents = new TreeMap<>();
        try (var files = Files.walk(root)) {
            for (Path file : files.toList()) {
                contents.put(file, ByteBuffer.wrap(Files.isDirectory(file) ? new byte[0] : Files.readAllBytes(file)));
            }
        }
        return contents;
    }
}

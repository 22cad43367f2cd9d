package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.it.catalog.IcebergRestServer;
import dev.lakeferry.it.deployment.ObjectStore;
import dev.lakeferry.it.deployment.Relay;
import dev.lakeferry.it.deployment.Tools;
import dev.lakeferry.it.peer.PeerRun;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.paimon.table.FileStoreTable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Loads within one S3 whose requests each take 20 ms longer, ours against stock. Its name keeps it out of the tests;
 * docs/performance.md has the command.
 */
@Timeout(value = 2, unit = TimeUnit.HOURS)
class ObjectStoreBenchmark {
    private static final Duration DELAY = Duration.ofMillis(20);
    private static final int SMALL_FILES = 1_000;

    @TempDir
    Path folder;

    private final List<String> lines = new ArrayList<>(
            List.of("| First load | Ours, s | Requests | Stock, s | Requests | Ratio |", "|---|--:|--:|--:|--:|--:|"));
    private ObjectStore store;
    private Relay slow;
    private IcebergRestServer rest;
    private int targets;

    private record Run(double seconds, int requests) {}

    @BeforeEach
    void start() throws Exception {
        store = new ObjectStore(folder.resolve("store"));
        slow = new Relay(store.port(), DELAY);
        rest = new IcebergRestServer(folder, "s3://lake/iceberg", ObjectStore.iceberg(store.port()));
        rest.vend(() -> ObjectStore.iceberg(slow.port()));
    }

    @AfterEach
    void stop() throws Exception {
        IOUtils.closeAll(rest, slow, store);
    }

    @Test
    void measure() throws Exception {
        Source base = upload("base", Settings.sources(folder).get(Shape.MIXED, Work.Size.BASE));
        Source small = upload(
                "small", Sources.generate(folder.resolve("small"), Shape.MIXED, Settings.ROWS / 10, SMALL_FILES));
        compare("no key", "shop.base", base, false);
        compare("keyed", "shop.base", base, true);
        compare("no key, small files", "shop.small", small, false);
        Settings.publish("object-store", lines);
    }

    private Source upload(String name, Source local) {
        TestTable remote = rest.create(name, local.table().table().schema());
        Table table = remote.table();
        AppendFiles append = table.newAppend();
        for (FileScanTask task :
                local.table().table().newScan().includeColumnStats().planFiles()) {
            String path = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
            try (OutputStream out = table.io().newOutputFile(path).createOrOverwrite()) {
                Files.copy(Path.of(task.file().location()), out);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            append.appendFile(DataFiles.builder(table.spec())
                    .copy(task.file())
                    .withPath(path)
                    .build());
        }
        append.commit();
        return new Source(remote, local.shape(), local.rows(), local.checksum());
    }

    private void compare(String title, String name, Source source, boolean keyed) throws IOException {
        if (!Settings.ONLY.matcher(title).find()) {
            return;
        }
        List<Run> ours = new ArrayList<>();
        List<Run> stock = new ArrayList<>();
        try (Fork ourJvm = fork(Fork.onOurClasspath(Ours.class));
                Fork stockJvm = fork(Fork.stock(Tools.jar("iceberg-aws-bundle"), Tools.jar("paimon-s3")))) {
            for (int turn = 0; turn <= Settings.WARM; turn++) {
                ours.add(run(ourJvm, name, source, keyed));
                stock.add(run(stockJvm, name, source, keyed));
            }
        }
        lines.add(Report.format(
                "| %s | %.1f | %,.0f | %.1f | %,.0f | **%.1fx** |",
                title,
                warm(ours, Run::seconds),
                warm(ours, Run::requests),
                warm(stock, Run::seconds),
                warm(stock, Run::requests),
                warm(stock, Run::seconds) / warm(ours, Run::seconds)));
    }

    private Fork fork(PeerRun program) throws IOException {
        List<String> options = new ArrayList<>(List.of(Fork.JVM));
        Map.of("type", "rest", "uri", rest.uri(), "token", IcebergRestServer.TOKEN)
                .forEach((key, value) -> options.add("-Dbench.from.%s=%s".formatted(key, value)));
        paimon(slow.port()).forEach((key, value) -> options.add("-Dbench.to.%s=%s".formatted(key, value)));
        return new Fork(
                program.jvmOptions(options.toArray(String[]::new)).builder(Files.createTempDirectory(folder, "jvm")));
    }

    private Run run(Fork jvm, String name, Source source, boolean keyed) throws IOException {
        String location = "s3://lake/paimon/shop.db/t" + targets++;
        TableAccess.folder(location, paimon(store.port())).create(Targets.schema(source, keyed, Map.of()));
        Usage.awaitIdle();
        slow.takeRequests();
        long millis = jvm.ask(String.join("\t", "MIRROR", "MIXED", "" + source.rows(), name, location))[0];
        var run = new Run(millis / 1e3, slow.takeRequests().size());
        FileStoreTable target = PaimonTables.load(PaimonTable.at(location, paimon(store.port())));
        assertThat(Targets.checksum(target, source.shape())).isEqualTo(source.checksum());
        target.fileIO().delete(target.location(), true);
        return run;
    }

    private static double warm(List<Run> runs, ToDoubleFunction<Run> figure) {
        return Result.quantile(runs.subList(1, runs.size()), figure, 0.5);
    }

    private static Map<String, String> paimon(int port) {
        return ObjectStore.paimon(port, ObjectStore.SECRET, "lock.enabled", "false");
    }
}

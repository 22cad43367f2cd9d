package dev.lakeferry.app.cli;

import dev.lakeferry.app.demo.DemoOrders;
import dev.lakeferry.app.mirror.Definition;
import dev.lakeferry.app.mirror.Request;
import dev.lakeferry.app.mirror.Setup;
import dev.lakeferry.app.mirror.Status;
import dev.lakeferry.app.sync.SyncJob;
import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.internal.table.TableAddress;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code lakeferry demo}. */
@Command(name = "demo", description = "Mirrors a small table while it changes, and checks the copy.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DemoCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    FlinkFlags flink;

    @Override
    public Integer call() throws Exception {
        StreamExecutionEnvironment env = flink.environment(SyncJob.defaults());
        PrintWriter out = spec.commandLine().getOut();
        Path folder = Files.createTempDirectory("lakeferry-demo");
        var source = TableAddress.at(folder.resolve("iceberg/shop/orders").toString(), Map.of());
        var target = TableAccess.folder(folder.resolve("paimon/shop.db/orders").toString(), Map.of());
        out.println("Making an Iceberg table of orders.");
        out.flush();
        var orders = new DemoOrders(source.name());
        var request = new Request(
                source, target, Definition.whole(), false, Map.of(), false, false, false, Duration.ofMillis(200));
        try (var run = SyncRun.start(env, Setup.prepare(request, env.getParallelism()), flink, out)) {
            run.watch(Status::current);
            for (DemoOrders.Step step : orders.steps()) {
                step.commit().run();
                run.note("Source: " + step.description());
                run.watch(Status::current);
            }
        }
        int status = VerifyCommand.verify(source, target, flink, spec.commandLine());
        out.printf("Iceberg table: %s%nPaimon table:  %s%n", source, target).flush();
        return status;
    }
}

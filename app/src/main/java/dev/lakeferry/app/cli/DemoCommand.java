package dev.lakeferry.app.cli;

import dev.lakeferry.app.demo.DemoOrders;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.SyncStatus;
import dev.lakeferry.sync.TableSync;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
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
    public Integer call() throws IOException, InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        Path folder = Files.createTempDirectory("lakeferry-demo");
        String source = folder.resolve("iceberg/shop/orders").toString();
        String target = folder.resolve("paimon/shop.db/orders").toString();
        TableSync sync = flink.applyTo(TableSync.between(source, target))
                .interval(Duration.ofMillis(200))
                .build();
        out.println("Making an Iceberg table of orders.");
        out.flush();
        var orders = new DemoOrders(source);

        try (SyncJob job = sync.follow();
                var progress = new ProgressLine(out)) {
            progress.note("Mirroring " + sync);
            flink.announceUi();
            progress.follow(job, SyncStatus::upToDate);
            for (DemoOrders.Step step : orders.steps()) {
                step.commit().run();
                progress.note("Source: " + step.description());
                progress.follow(job, SyncStatus::upToDate);
            }
        }
        int status = VerifyCommand.report(sync.verify(), spec.commandLine());
        out.printf("Iceberg table: %s%nPaimon table:  %s%n", source, target).flush();
        return status;
    }
}

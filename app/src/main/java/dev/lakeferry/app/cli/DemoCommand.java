package dev.lakeferry.app.cli;

import dev.lakeferry.app.demo.DemoOrders;
import dev.lakeferry.app.demo.DemoTables;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.TableReport;
import dev.lakeferry.sync.WarehouseSync;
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
@Command(name = "demo", description = "Moves a small warehouse while it changes, from the plan to the cut-over.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DemoCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    FlinkFlags flink;

    @Override
    public Integer call() throws IOException, InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        var report = new Report(spec.commandLine());
        Path folder = Files.createTempDirectory("lakeferry-demo");
        Path lake = folder.resolve("iceberg");
        Path warehouse = folder.resolve("paimon");
        WarehouseSync all = flink.applyTo(WarehouseSync.between(lake.toString(), warehouse.toString()), ConfigFile.NONE)
                .tables("*")
                .interval(Duration.ofMillis(200))
                .build();
        report.line("Making two Iceberg tables. Each step below is the command of its name, with --tables '*'.");
        var orders = new DemoOrders(lake.resolve("shop/orders").toString());
        DemoTables.customers(lake.resolve("crm/customers"));

        heading("plan", report);
        int status = PlanCommand.print(all.plan(), report);

        heading("sync", report);
        try (SyncJob job = all.follow();
                var progress = new TablesProgress(out)) {
            flink.announceUi();
            awaitAll(all, job, progress);
            for (DemoOrders.Step step : orders.steps()) {
                step.commit().run();
                progress.note("Source: " + step.description());
                awaitAll(all, job, progress);
            }
            DemoTables.clicks(lake.resolve("shop/clicks"));
            progress.note("Source: a new table, shop.clicks");
            awaitAll(all, job, progress);
        }

        heading("status", report);
        StatusCommand.print(all.status(), report);
        heading("verify", report);
        status |= VerifyCommand.print(all.verify(), report);
        heading("detach", report);
        status |= DetachCommand.print(all.detach(), report);
        out.printf("%nIceberg tables: %s%nPaimon tables:  %s%n", lake, warehouse)
                .flush();
        return status;
    }

    /** The job's own report may be older than the commit just made, so the tables themselves are asked. */
    private static void awaitAll(WarehouseSync all, SyncJob job, TablesProgress progress) throws InterruptedException {
        var unused = progress.follow(job, tables -> {
            for (TableReport table : tables) {
                if (table.failure() != null) {
                    throw new IllegalStateException(table.failure());
                }
            }
            return all.status().stream()
                    .allMatch(table -> table.result() != null && table.result().upToDate());
        });
    }

    private static void heading(String command, Report report) {
        report.line("");
        report.line("== " + command);
    }
}

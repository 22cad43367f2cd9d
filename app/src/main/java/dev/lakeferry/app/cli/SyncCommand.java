package dev.lakeferry.app.cli;

import dev.lakeferry.app.savepoint.StockCopy;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.TableReport;
import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.WarehouseSync;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code lakeferry sync}. */
@Command(name = "sync", description = "Makes Paimon tables equal to Iceberg tables, and keeps them so.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class SyncCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Option(names = "--once", description = "Catch up with the source as it is now, and end.")
    boolean once;

    @Option(
            names = "--take-over",
            paramLabel = "SP",
            description = "Go on from the savepoint of a job on the stock connectors that copied the table.")
    @Nullable
    String takeOver;

    @Mixin
    FlinkFlags flink;

    @Mixin
    MetricsFlags metrics;

    @Override
    public Integer call() throws InterruptedException {
        if (tables.many()) {
            return syncAll();
        }
        TableSync.Builder builder =
                flink.one(tables).flinkSettings(tables.usage(() -> metrics.settings(tables.config())));
        if (takeOver != null) {
            builder.takeOver(
                    takeOver, new StockCopy(takeOver, !tables.common().where.isBlank())::read);
        }
        TableSync sync = tables.usage(builder::build);
        try (SyncJob job = once ? sync.catchUp() : sync.follow();
                var progress = new ProgressLine(spec.commandLine().getOut())) {
            if (job.isBounded() && !once) {
                progress.note("A metadata file never changes, so this run ends once the target has caught up.");
            }
            progress.note("Mirroring " + sync);
            job.created().ifPresent(progress::note);
            job.resyncTag()
                    .ifPresent(tag -> progress.note(
                            "The old contents stay under the Paimon tag %s. Delete it to free their files."
                                    .formatted(tag)));
            flink.announceUi();
            if (job.isAttached()) {
                progress.follow(job, status -> false);
            }
        }
        return 0;
    }

    private int syncAll() throws InterruptedException {
        if (takeOver != null) {
            throw new ParameterException(
                    spec.commandLine(),
                    "--take-over is for one table. Take each table over alone, and it then joins --tables with no reload");
        }
        WarehouseSync all = tables.usage(() -> flink.applyTo(tables.all(), tables.config())
                .flinkSettings(metrics.settings(tables.config()))
                .build());
        List<TableReport> ended = List.of();
        try (SyncJob job = once ? all.catchUp() : all.follow();
                var progress = new TablesProgress(spec.commandLine().getOut())) {
            progress.note("Mirroring " + all);
            flink.announceUi();
            if (job.isAttached()) {
                ended = progress.follow(job, reports -> false);
            }
        }
        List<String> failed = ended.stream()
                .filter(table -> table.state() == TableReport.State.FAILED)
                .map(TableReport::name)
                .toList();
        return failed.isEmpty()
                ? 0
                : new Report(spec.commandLine())
                        .failure("Cannot sync %s. Mend them and run sync again, or leave them out with --exclude."
                                .formatted(Report.some(failed, ended.size())));
    }
}

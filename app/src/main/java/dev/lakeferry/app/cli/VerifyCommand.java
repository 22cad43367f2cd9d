package dev.lakeferry.app.cli;

import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.VerifyResult;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code lakeferry verify}. */
@Command(
        name = "verify",
        description = "Compares the target with the Iceberg snapshot that it records. Exits 0 only if they are equal.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class VerifyCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    TableFlags tables;

    @Mixin
    FlinkFlags flink;

    @Option(
            names = "--independent",
            description =
                    "Reads the source with Iceberg's own row readers and delete filter, and not with those of sync. Slower.")
    boolean independent;

    @Override
    public Integer call() {
        TableSync sync = flink.applyTo(tables.builder()).build();
        return report(independent ? sync.verifyIndependently() : sync.verify(), spec.commandLine());
    }

    /** Prints the result, and returns the exit code. */
    static int report(VerifyResult result, CommandLine command) {
        PrintWriter out = command.getOut();
        out.printf(
                Locale.ROOT,
                "Source: %,d rows in Iceberg snapshot %s%n",
                result.sourceRows(),
                ProgressLine.name(result.sourceSnapshot()));
        out.printf(
                Locale.ROOT, "Target: %,d rows in Paimon snapshot %s%n", result.targetRows(), result.paimonSnapshot());
        if (result.equal()) {
            out.println("The tables are equal.");
        }
        result.differences().forEach((kind, count) -> out.printf(Locale.ROOT, "%,d %s%n", count, words(kind)));
        result.samples().forEach(sample -> out.println("  " + sample));
        out.flush();
        if (!result.equal()) {
            command.getErr().println(result.problem());
            command.getErr().flush();
        }
        return result.equal() ? 0 : 1;
    }

    private static String words(VerifyResult.Difference kind) {
        return switch (kind) {
            case MISSING -> "only in the source";
            case EXTRA -> "only in the target";
            case CHANGED -> "with other values";
            case SOURCE_DUPLICATE -> "keys that are not unique in the source";
            case TARGET_DUPLICATE -> "keys that are not unique in the target";
        };
    }
}

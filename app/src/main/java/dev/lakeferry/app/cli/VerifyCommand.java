package dev.lakeferry.app.cli;

import dev.lakeferry.app.verify.Comparison;
import dev.lakeferry.app.verify.Verdict;
import dev.lakeferry.app.verify.VerifyJob;
import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.internal.table.TableAddress;
import java.util.concurrent.Callable;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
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
    public Integer call() throws Exception {
        if (!independent) {
            return verify(tables.source(), tables.target(), flink, spec.commandLine());
        }
        StreamExecutionEnvironment env = flink.environment(VerifyJob.defaults());
        return report(
                VerifyJob.runIndependently(env, Comparison.of(tables.source(), tables.target())), spec.commandLine());
    }

    static int verify(TableAddress source, TableAccess target, FlinkFlags flink, CommandLine command) throws Exception {
        StreamExecutionEnvironment env = flink.environment(VerifyJob.defaults());
        return report(VerifyJob.run(env, Comparison.of(source, target)), command);
    }

    private static int report(Verdict verdict, CommandLine command) {
        verdict.lines().forEach(command.getOut()::println);
        command.getOut().flush();
        if (!verdict.equal()) {
            command.getErr().println(verdict.remedy());
            command.getErr().flush();
        }
        return verdict.equal() ? 0 : 1;
    }
}

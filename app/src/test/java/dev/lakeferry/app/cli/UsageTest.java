package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bad flags and failures give one line, the right exit code and no secret. */
class UsageTest extends CliTestBase {
    @Test
    void badInputGetsOneLineAndWritesNothing() {
        once().fails("Cannot find an Iceberg table at " + from(), "no such folder");
        TestTable.orders(from()).append(0, 1);
        once("--key", "idd").fails("'idd'", "The nearest is 'id'");
        once("--columns", "note").fails("key column 'id'");
        once("--where", "amount = 'many'").fails("column 'amount'", "'many'");
        once("--to-option", "merge-engine=first-row").fails("merge-engine=first-row", "not stay equal");
        once("-Dexecution.checkpointing.unaligned.enabled=true").fails("unaligned");
        assertThat(once("--to-option", "partial-update.ignore-delete=true").err())
                .contains("partial-update.ignore-delete");
        once("--to-option", "deletion-vectors.enabled=true", "--to-option", "write-only=true")
                .fails("write-only");
        assertThat(once("--from-conf", "token", "planted").err())
                .contains("'--from-conf'")
                .doesNotContain("planted");
        assertThat(once("--from-conf", "planted").err())
                .contains("--from-conf takes key=value")
                .doesNotContain("planted");
        assertThat(once("--where", "--from-conf=token=planted").err())
                .contains("'--where'")
                .doesNotContain("planted");
        once("--paralelism", "2").endsWith(2, "'--paralelism'", "The nearest is '--parallelism'");
        once("--to-option", "bukcet=2").endsWith(2, "'bukcet'", "'bucket'");
        once("--interval", "5").endsWith(2, "--interval", "unit");
        once("--key", "id", "--no-key").endsWith(2, "exclude each other");
        once("--from-conf", "token=${env:LAKEFERRY_UNSET}").fails("LAKEFERRY_UNSET");
        Cli.run("sync", "--form", from()).endsWith(2, "'--form'", "'--from'");
        Cli.run("snyc").endsWith(2, "'snyc'", "'sync'");
        Cli.run().endsWith(2, "Give a command");
        command("verify").fails("Paimon table " + to());
        assertThat(to()).doesNotExist();
        assertThat(Cli.run("--version").succeeds().out()).matches("lakeferry \\d+\\.\\d+\\.\\d+\\s*");
        assertThat(Cli.run("sync", "--help").succeeds().out()).contains("--resync", "${env:NAME}");
    }

    @Test
    void badValuesOfThePolicyFlagsAreNamed() {
        TestTable.orders(from()).append(0, 1);

        once("--rename", "note").endsWith(2, "old=new", "'note'");
        once("--rename", "nte=x").fails("'nte'", "The nearest is 'note'");
        once("--rename", "note=a", "--rename", "NOTE=b").fails("both 'a' and 'b'");
        once("--to-option", "branch=b1").fails("database.table$branch_b1");
        once("--on-expired", "never").endsWith(2, "reload or stop", "'never'");
        once("--on-duplicate-key", "fail", "--trust-key").endsWith(2, "exclude each other");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sync", "status", "verify"})
    void aFailureOfTheTargetIsPrintedWithoutSecrets(String name) throws IOException {
        TestTable.orders(from()).append(0, 1);
        once().succeeds();
        // Paimon's failure quotes what it cannot parse.
        Files.writeString(to().resolve("snapshot/snapshot-1"), "planted");

        Cli failed = command(name, "--verbose", "--to-conf", "token=planted");
        assertThat(failed.err()).contains("****").doesNotContain("planted");
        assertThat(failed.status()).isEqualTo(1);
    }
}

package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs the command line in this JVM, on the test's Flink cluster. */
public record Cli(int status, String out, String err) {

    public static Cli run(Object... arguments) {
        List<String> all =
                new ArrayList<>(Stream.of(arguments).map(String::valueOf).toList());
        if (!all.isEmpty() && all.get(0).equals("sync")) {
            all.addAll(List.of(
                    "-Dexecution.attached=true",
                    "-Dpipeline.generic-types=false",
                    "-Drestart-strategy.exponential-delay.initial-backoff=10ms"));
        }
        var out = new StringWriter();
        var err = new StringWriter();
        int status = Lakeferry.commandLine(false)
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(all.toArray(String[]::new));
        return new Cli(status, out.toString(), err.toString());
    }

    public Cli succeeds() {
        assertThat(status).as("the exit code, after: %s%s", out, err).isZero();
        return this;
    }

    /** Exit code 1, and one line that has all these words. */
    public void fails(String... words) {
        endsWith(1, words);
    }

    public void endsWith(int code, String... words) {
        assertThat(err.strip()).as("after: %s", out).contains(words).hasLineCount(1);
        assertThat(status).isEqualTo(code);
    }
}

package dev.lakeferry.app.cli;

import dev.lakeferry.sync.testing.SyncTestBase;
import java.util.stream.Stream;

/** Runs commands on the test's two tables. */
public abstract class CliTestBase extends SyncTestBase {
    /** One run of {@code sync --once}. */
    protected Cli once(Object... flags) {
        return command(
                "sync",
                Stream.concat(Stream.of("--once", "-Dparallelism.default=2"), Stream.of(flags))
                        .toArray());
    }

    protected Cli command(String name, Object... flags) {
        return Cli.run(Stream.concat(Stream.of(name, "--from", from(), "--to", to()), Stream.of(flags))
                .toArray());
    }
}

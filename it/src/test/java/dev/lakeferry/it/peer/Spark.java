package dev.lakeferry.it.peer;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** Spark 3.5.6 with Iceberg 1.12.0, in a JVM of its own. Only Maven's profile {@code deployment} fetches its jars. */
public final class Spark implements AutoCloseable {
    private final Process process;
    private final Writer statements;
    private final BufferedReader output;

    /** The table {@code db.t} is in the folder {@code db/t} of the warehouse. */
    public Spark(Path warehouse, Path scratch) throws IOException {
        ProcessBuilder builder = Peer.programOf("spark", "SparkSql")
                .arguments(warehouse)
                .jvmOptions(
                        "-Xmx1g",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
                        "--add-opens=java.base/java.net=ALL-UNNAMED",
                        "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                        "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED")
                .builder(scratch);
        builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        process = builder.start();
        statements = process.outputWriter(StandardCharsets.UTF_8);
        output = process.inputReader(StandardCharsets.UTF_8);
    }

    /** Returns once the statement has run. Fails with Spark's output unless it succeeded. */
    public void sql(String statement) throws IOException {
        statements.write(statement.replace('\n', ' ') + "\n");
        statements.flush();
        var said = new StringBuilder();
        for (String line = output.readLine(); !"STATEMENT DONE".equals(line); line = output.readLine()) {
            if (line == null || line.equals("STATEMENT FAILED")) {
                throw new AssertionError("Spark could not run %s:%n%s".formatted(statement, said));
            }
            said.append(line).append('\n');
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}

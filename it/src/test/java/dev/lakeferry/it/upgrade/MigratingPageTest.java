package dev.lakeferry.it.upgrade;

import static dev.lakeferry.it.upgrade.StockJobs.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.app.cli.Lakeferry;
import dev.lakeferry.it.docs.Manual;
import dev.lakeferry.it.peer.Peer;
import dev.lakeferry.it.upgrade.StockJobs.Job;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the {@code lakeferry} commands of the page on migrating, in their order, on what a stock job left behind. */
@Tag("slow")
class MigratingPageTest {
    @Test
    void everyCommandSucceeds(@TempDir Path folder) throws IOException {
        Job job = StockJobs.copy(Peer.FLINK_2_2, "flip27-keyed-stop", folder);

        for (List<String> shown : Manual.commands("docs/migrating.md")) {
            List<String> words = new ArrayList<>(shown);
            words.replaceAll(word -> word.replace(Manual.FROM, ORDERS.location())
                    .replace(Manual.TO, job.target().toString())
                    .replaceFirst("^/savepoints/savepoint-.*", "/savepoints/savepoint")
                    .replace("/savepoints/", folder + "/"));
            if (words.get(0).equals("sync") && !words.contains("--once")) {
                words.add("--once");
            }
            var output = new StringWriter();
            int status = Lakeferry.commandLine(true)
                    .setOut(new PrintWriter(output))
                    .setErr(new PrintWriter(output))
                    .execute(words.toArray(String[]::new));
            assertThat(status)
                    .as("the exit code of %s, after: %s", shown, output)
                    .isZero();
        }

        StockJobs.assertRows(job.target(), ORDERS.rows());
        assertThat(folder.resolve("converted/_metadata")).isRegularFile();
    }
}

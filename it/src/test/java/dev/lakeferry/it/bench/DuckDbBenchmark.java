package dev.lakeferry.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * What a native engine makes of the base table's files on the same cores, as the limit for our own figures. Its name keeps it
 * out of the tests; docs/performance.md has the command.
 */
@Timeout(value = 1, unit = TimeUnit.HOURS)
class DuckDbBenchmark {
    private static final int RUNS = 4;
    private static final String CHECKSUM = "SELECT sum(hash(*COLUMNS(*))) FROM read_parquet(%s)";
    private static final String COPY =
            "COPY (FROM read_parquet(%s) %s) TO %s (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)";

    @Test
    void measure(@TempDir Path folder) throws Exception {
        Source source = Settings.sources(folder).get(Shape.MIXED, Work.Size.BASE);
        String files = source.table().tasks().stream()
                .map(task -> quoted(task.file().location()))
                .collect(Collectors.joining(", ", "[", "]"));
        Path copy = folder.resolve("copy.parquet");
        List<String> lines = new ArrayList<>(List.of("| DuckDB's work | k rows/s | Output MB |", "|---|--:|--:|"));
        try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duckDb.createStatement()) {
            sql.execute(
                    "SET autoinstall_known_extensions = false; SET threads = %s; SET memory_limit = '2GiB'; SET temp_directory = %s"
                            .formatted(Contender.PARALLELISM, quoted(folder.resolve("spill"))));
            lines.add(Report.format("| read | %,.0f | 0 |", rate(sql, CHECKSUM.formatted(files), source)));
            for (String order : List.of("", "ORDER BY id")) {
                double rate = rate(sql, COPY.formatted(files, order, quoted(copy)), source);
                assertThat(checksum(sql, quoted(copy))).isEqualTo(checksum(sql, files));
                lines.add(Report.format(
                        "| %s | %,.0f | %s |",
                        order.isEmpty() ? "rewrite" : "sorted write", rate, Files.size(copy) >> 20));
            }
        }
        Settings.publish("duckdb", lines);
    }

    /** In thousands of rows a second, by the median of the runs after the first. */
    private static double rate(Statement sql, String statement, Source source) throws SQLException {
        List<Long> nanos = new ArrayList<>();
        for (int run = 0; run <= RUNS; run++) {
            long start = System.nanoTime();
            sql.execute(statement);
            nanos.add(System.nanoTime() - start);
        }
        return source.rows() * 1e6 / Result.quantile(nanos.subList(1, nanos.size()), time -> time, 0.5);
    }

    private static String checksum(Statement sql, String files) throws SQLException {
        try (ResultSet sum = sql.executeQuery(CHECKSUM.formatted(files))) {
            sum.next();
            return sum.getString(1);
        }
    }

    private static String quoted(Object text) {
        return "'" + text.toString().replace("'", "''") + "'";
    }
}

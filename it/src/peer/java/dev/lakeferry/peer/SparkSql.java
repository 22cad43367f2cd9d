package dev.lakeferry.peer;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.spark.sql.SparkSession;

/**
 * Runs each line of its input as a Spark SQL statement, on Iceberg tables in the folder that its argument names. It ends
 * each statement's output with a line that says how it went, and exits at the end of input.
 */
public final class SparkSql {
    private SparkSql() {}

    public static void main(String[] args) throws IOException {
        SparkSession spark = SparkSession.builder()
                .master("local[2]")
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.ui.enabled", false)
                .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
                .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
                .config("spark.sql.catalog.lake.type", "hadoop")
                .config("spark.sql.catalog.lake.warehouse", args[0])
                .config("spark.sql.defaultCatalog", "lake")
                .config("spark.sql.warehouse.dir", System.getProperty("java.io.tmpdir"))
                .config("spark.sql.session.timeZone", "UTC")
                // The tables are tiny, so more tasks and generated code would only cost time.
                .config("spark.sql.shuffle.partitions", 1)
                .config("spark.sql.codegen.wholeStage", false)
                .getOrCreate();
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String statement = input.readLine(); statement != null; statement = input.readLine()) {
            try {
                spark.sql(statement).collectAsList();
                System.out.println("STATEMENT DONE");
            } catch (Exception e) {
                e.printStackTrace(System.out);
                System.out.println("STATEMENT FAILED");
            }
        }
        spark.stop();
    }
}

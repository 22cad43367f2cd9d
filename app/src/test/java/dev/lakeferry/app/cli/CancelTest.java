package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.SyncJob;
import dev.lakeferry.sync.TableSync;
import dev.lakeferry.sync.testing.SyncJobs;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.InputFile;
import org.junit.jupiter.api.Test;

class CancelTest extends CliTestBase {
    private static final Semaphore DATA_FILES = new Semaphore(0);

    /** Keeps a job from finishing until the test lets it read. */
    public static final class HeldFiles extends HadoopFileIO {
        @Override
        public InputFile newInputFile(String path) {
            return super.newInputFile(held(path));
        }

        @Override
        public InputFile newInputFile(String path, long length) {
            return super.newInputFile(held(path), length);
        }

        private static String held(String path) {
            if (path.endsWith(".parquet")) {
                DATA_FILES.acquireUninterruptibly();
            }
            return path;
        }
    }

    @Test
    void aRunWithOnceFailsIfItIsCancelled() throws Exception {
        TestTable.orders(from()).append(0, 10);
        TableSync sync = TableSync.between(from().toString(), to().toString())
                .sourceSettings(Map.of("io-impl", HeldFiles.class.getName()))
                .build();
        var out = new PrintWriter(Writer.nullWriter());

        try (SyncJob job = sync.catchUp()) {
            SyncJobs.await(job.client(), DATA_FILES::hasQueuedThreads);
            job.client().cancel().get();
            DATA_FILES.release(Short.MAX_VALUE);

            assertThatThrownBy(() -> new ProgressLine(out).follow(job, status -> false))
                    .isInstanceOf(CancellationException.class)
                    .hasMessageContaining("before it had caught up");
            assertThatThrownBy(() -> new TablesProgress(out).follow(job, tables -> false))
                    .isInstanceOf(CancellationException.class)
                    .hasMessageContaining("before it had caught up");
        }
    }
}

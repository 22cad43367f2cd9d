package dev.lakeferry.sink.internal.paimon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.WriteMode;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loads the sink again, beside a Paimon of no known version that lacks one class. */
@Tag("slow")
class PaimonReleaseTest {
    @TempDir
    Path folder;

    @Test
    void aPaimonThatHasEverythingKeepsTheFastPaths() throws Exception {
        assertThat(writeWithout("nothing")).isEqualTo("[[1]] Optional.empty");
    }

    @Test
    void aPaimonThatLacksWhatOnlyTheFastPathsUseWritesWithItsOwnParts() throws Exception {
        String hidden = "org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileWriter";

        assertThat(writeWithout(hidden)).isEqualTo("[[1]] Optional[" + hidden + "]");
    }

    @Test
    void aPaimonThatLacksAnythingElseIsRefusedAtOnce() {
        assertThatThrownBy(() -> writeWithout("org.apache.paimon.utils.PartitionStatisticsReporter"))
                .hasMessageContainingAll(
                        "paimon-bundle",
                        "it lacks org.apache.paimon.utils.PartitionStatisticsReporter",
                        "Use Paimon 2.1.0");
        assertThat(folder).isEmptyDirectory();
    }

    /** Gives the rows that it wrote, and what the fast paths lack. */
    public record Write(Path folder) implements Callable<String> {
        @Override
        public String call() throws Exception {
            PaimonTables.create(
                    folder,
                    Schema.newBuilder()
                            .column("k", DataTypes.INT())
                            .primaryKey("k")
                            .option("bucket", "1")
                            .option("file.format", "avro")
                            .option("write-only", "true")
                            .build());
            FileStoreTable table = PaimonTables.load(folder);
            try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                    var commit = table.newCommit("test")) {
                writers.write(GenericRow.of(1), 0);
                commit.commit(1, writers.prepareCommit(1));
            }
            return PaimonTables.rows(folder) + " " + PaimonRelease.lacksForFastPaths();
        }
    }

    private Object writeWithout(String hidden) throws Exception {
        List<URL> classpath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classpath.add(Path.of(entry).toUri().toURL());
        }
        ClassLoader parent = getClass().getClassLoader();
        try (var loader = new URLClassLoader(classpath.toArray(URL[]::new), parent) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.equals(hidden)) {
                    throw new ClassNotFoundException(name);
                }
                if (!name.matches("(dev.lakeferry|org.apache.paimon).*")) {
                    return super.loadClass(name, resolve);
                }
                synchronized (getClassLoadingLock(name)) {
                    Class<?> loaded = findLoadedClass(name);
                    return loaded == null ? findClass(name) : loaded;
                }
            }

            @Override
            public Enumeration<URL> getResources(String name) throws IOException {
                return name.endsWith("full-version") ? Collections.emptyEnumeration() : super.getResources(name);
            }
        }) {
            Thread.currentThread().setContextClassLoader(loader);
            return ((Callable<?>) loader.loadClass(Write.class.getName())
                            .getConstructor(Path.class)
                            .newInstance(folder))
                    .call();
        } finally {
            Thread.currentThread().setContextClassLoader(parent);
        }
    }
}

package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SinkLogTest extends SinkTestBase {
    private static final String LOGGERS = "dev.lakeferry.sink";
    private static final String SECRET = "planted-s3cr3t";

    private final StringWriter log = new StringWriter();
    private final LoggerContext logging = LoggerContext.getContext(false);

    @BeforeEach
    void captureTheLog() {
        var layout = PatternLayout.newBuilder().withPattern("%p %m%n").build();
        WriterAppender appender = WriterAppender.newBuilder()
                .setName("test")
                .setTarget(log)
                .setLayout(layout)
                .build();
        appender.start();
        var config = new LoggerConfig(LOGGERS, Level.INFO, false);
        config.addAppender(appender, Level.INFO, null);
        logging.getConfiguration().addLogger(LOGGERS, config);
        logging.updateLoggers();
    }

    @AfterEach
    void releaseTheLog() {
        logging.getConfiguration().removeLogger(LOGGERS);
        logging.updateLoggers();
    }

    @Test
    void optionsOfTheStockOperatorsAreLoggedOnceAndDoNoHarm() throws Exception {
        PaimonTable table = create(
                "partition=p sink.writer-memory=1g sink.operator-uid.suffix=x partition.sink-strategy=partition_dynamic");
        batch(PaimonSink.forTable(table), "a,1");

        assertThat(Rows.read(table)).containsExactly("a,1");
        assertThat(log.toString().lines())
                .filteredOn(line -> line.contains("do not apply"))
                .singleElement()
                .asString()
                .contains(
                        "[partition.sink-strategy=partition_dynamic, sink.operator-uid.suffix=x, sink.writer-memory=1g]");
    }

    @Test
    void commitsRestoresAndRefusalsAreLoggedAndEmptyCheckpointsAreNot() throws Exception {
        PaimonTable table = create("");
        Job first = start(table);
        feed.add("a,1");
        first.checkpoint();
        awaitRows(table, "a,1");
        first.checkpoint();
        feed.add("a,2");
        String savepoint = first.savepoint();
        first.cancel();

        Job second = start(table, 2, from(savepoint));
        feed.add("a,3");
        second.finish();
        start(table, 2, from(savepoint)).failure();

        assertThat(log.toString().lines().distinct().filter(line -> !line.contains("fast-paths is false")))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith(
                                        "INFO Committed checkpoint 1 to " + table + " as snapshot 1: 1 new data files"),
                        line -> assertThat(line)
                                .isEqualTo("INFO Committed the pending files of checkpoint 3 to t as snapshot 2."),
                        line -> assertThat(line)
                                .startsWith("INFO Restored checkpoint 3 into t, which snapshot 3 marks."),
                        line -> assertThat(line)
                                .startsWith("INFO Committed checkpoint 4 to " + table + " as snapshot 4"),
                        line -> assertThat(line)
                                .startsWith("WARN Refused to commit to " + table + ". Cannot restore checkpoint 3"));
    }

    @Test
    void aRetryIsLoggedWithItsCauseAndNoSecret() throws Exception {
        create("commit.max-retries=0");
        var armed = new AtomicBoolean(true);
        PaimonTable faulty = FaultyFiles.at(tableFolder(), (snapshot, write) -> {
            if (armed.getAndSet(false)) {
                throw new IOException("The store refused the key " + SECRET);
            }
            write.run();
        });

        batch(PaimonSink.forTable(PaimonTable.at(faulty.toString(), Map.of("s3.secret-key", SECRET))), "a,1");

        assertThat(log.toString())
                .containsSubsequence(
                        "WARN The commit of checkpoint 1",
                        "attempt 1 of 3",
                        "The store refused the key ****",
                        "INFO Committed checkpoint 1")
                .doesNotContain(SECRET);
    }
}

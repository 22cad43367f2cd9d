package dev.lakeferry.sink.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallFileCompactorTest {

    @Test
    void aFailureIsLoggedWithoutSecrets(@TempDir Path folder) throws Exception {
        PaimonTables.create(
                folder, Schema.newBuilder().column("k", DataTypes.INT()).build());
        // Paimon's failure quotes what it cannot parse.
        Files.writeString(Files.createDirectory(folder.resolve("snapshot")).resolve("snapshot-1"), "planted");
        TableAccess access = TableAccess.folder(folder.toString(), Map.of("token", "planted"));

        var log = new StringWriter();
        WriterAppender appender =
                WriterAppender.newBuilder().setName("test").setTarget(log).build();
        var logger = (Logger) LogManager.getLogger(SmallFileCompactor.class);
        Level level = logger.getLevel();
        appender.start();
        logger.addAppender(appender);
        logger.setAdditive(false);
        logger.setLevel(Level.WARN);
        try (var compactor = new SmallFileCompactor(access, PaimonTables.load(folder))) {
            assertThat(compactor.finish()).isEmpty();
        } finally {
            logger.removeAppender(appender);
            logger.setAdditive(true);
            logger.setLevel(level);
        }

        assertThat(log.toString()).contains("Cannot merge small files", "****").doesNotContain("planted");
    }
}

package dev.lakeferry.source.testing;

import java.io.StringWriter;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** What the loggers of one package write during a test, from INFO up. */
public final class CapturedLog implements BeforeEachCallback, AfterEachCallback {
    private final LoggerContext logging = LoggerContext.getContext(false);
    private final StringWriter log = new StringWriter();
    private final String loggers;

    public CapturedLog(String loggers) {
        this.loggers = loggers;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        PatternLayout layout = PatternLayout.newBuilder().withPattern("%p %m%n").build();
        WriterAppender appender = WriterAppender.createAppender(layout, null, log, "test", false, true);
        appender.start();
        var logger = new LoggerConfig(loggers, Level.INFO, false);
        logger.addAppender(appender, null, null);
        logging.getConfiguration().addLogger(loggers, logger);
        logging.updateLoggers();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        logging.getConfiguration().removeLogger(loggers);
        logging.updateLoggers();
    }

    @Override
    public String toString() {
        return log.toString();
    }
}

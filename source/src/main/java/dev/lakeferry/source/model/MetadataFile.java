package dev.lakeferry.source.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.common.Secrets;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.zip.GZIPInputStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.InputFile;

/** Reads a {@code metadata.json} whole before it parses it, to tell a damaged file from a store that is down. */
final class MetadataFile {
    private static final String IN_CATALOG =
            "Restore the file from a copy, or register the table in its catalog again from an earlier metadata file, which loses the last commit.";
    private static final int LONGEST_CAUSE = 160;

    private MetadataFile() {}

    /** Reads the file that the user named. */
    static TableMetadata read(TableAddress table, InputFile file) {
        try {
            return read(table, file, "Restore the file from a copy, or give an earlier metadata file.");
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot read the Iceberg metadata file %s: %s".formatted(table, e.getMessage()), e);
        }
    }

    /** Throws a {@link Refusal} if the newest file of a table's folder is damaged. */
    static void checkInFolder(TableAddress table, InputFile file) {
        check(
                table,
                file,
                "Restore the file from a copy, or delete it and version-hint.text, which loses the last commit.");
    }

    /** Throws a {@link Refusal} if the file that a catalog points to is damaged. */
    static void checkInCatalog(TableAddress table, InputFile file) {
        check(table, file, IN_CATALOG);
    }

    /** The failure of a catalog that reads the file itself, and so leaves only its own words to judge by. */
    static RuntimeException failedInCatalog(TableAddress table, String location, RuntimeException failure) {
        Throwable root = ExceptionUtils.getRootCause(failure);
        if (root.getClass().getName().contains(".jackson.")) {
            return damaged(table, location, root, IN_CATALOG);
        }
        return new IllegalStateException(
                "Cannot open Iceberg table %s: its metadata file %s could not be read (%s). It may be lost or damaged. %s"
                        .formatted(table, Secrets.withoutUserInfo(location), brief(root), IN_CATALOG),
                failure);
    }

    private static void check(TableAddress table, InputFile file, String remedy) {
        try {
            read(table, file, remedy);
        } catch (Refusal damaged) {
            throw damaged;
        } catch (IOException | RuntimeException unreachable) {
            // That says nothing about the file, and the caller has a failure of its own to report.
        }
    }

    private static TableMetadata read(TableAddress table, InputFile file, String remedy) throws IOException {
        String location = file.location();
        byte[] bytes;
        try (InputStream in = file.newStream()) {
            bytes = in.readAllBytes();
        } catch (ChecksumException e) {
            throw damaged(table, location, e, remedy);
        }
        try {
            if (location.endsWith(".gz") || location.endsWith(".gz.metadata.json")) {
                bytes = new GZIPInputStream(new ByteArrayInputStream(bytes)).readAllBytes();
            }
            return TableMetadataParser.fromJson(location, new String(bytes, UTF_8));
        } catch (IOException | RuntimeException e) {
            throw damaged(table, location, ExceptionUtils.getRootCause(e), remedy);
        }
    }

    private static Refusal damaged(TableAddress table, String location, Throwable cause, String remedy) {
        String problem = brief(cause).contains("unsupported version")
                ? "has a newer format than this release reads (%s). Upgrade Lakeferry.".formatted(brief(cause))
                : "is cut short or damaged (%s). %s".formatted(brief(cause), remedy);
        return new Refusal(
                "Cannot read Iceberg table %s: its metadata file %s %s"
                        .formatted(table, Secrets.withoutUserInfo(location), problem),
                cause);
    }

    /** A parser's message may go on to quote the whole file. */
    private static String brief(Throwable cause) {
        String line = Objects.toString(cause.getMessage(), "it ends early")
                .lines()
                .findFirst()
                .orElse("");
        return line.length() > LONGEST_CAUSE ? line.substring(0, LONGEST_CAUSE) + "..." : line;
    }
}

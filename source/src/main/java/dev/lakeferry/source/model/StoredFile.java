package dev.lakeferry.source.model;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Refusal;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileFormat;

/** A data or delete file as its manifest lists it, with its data sequence number. */
@Internal
public record StoredFile(String path, FileFormat format, long bytes, long rows, long sequence) {

    public static StoredFile of(ContentFile<?> file) {
        return of(file, requireNonNull(file.dataSequenceNumber()));
    }

    public static StoredFile of(ContentFile<?> file, long sequence) {
        if (file.keyMetadata() != null) {
            throw new Refusal("Cannot read %s: it is encrypted. Read a table without Iceberg's encryption."
                    .formatted(file.location()));
        }
        if (file.recordCount() < 0 || file.recordCount() > Integer.MAX_VALUE) {
            throw new Refusal(
                    "Cannot read %s: its manifest gives it %s rows, and a file may hold 0 to %s. Rewrite the file."
                            .formatted(file.location(), file.recordCount(), Integer.MAX_VALUE));
        }
        return new StoredFile(file.location(), file.format(), file.fileSizeInBytes(), file.recordCount(), sequence);
    }
}

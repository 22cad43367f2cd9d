package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.internal.split.StoredFile;
import java.io.EOFException;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.SeekableInputStream;

/** Reads deletion vectors out of their files. */
@Internal
public final class DeletionVectors {
    private DeletionVectors() {}

    /** The vector in these bytes of the file, held to its checksum and to the manifest's count of positions. */
    public static PositionDeleteIndex read(SourceFile file, long offset, long length) throws IOException {
        StoredFile listed = file.listed();
        try (SeekableInputStream in = file.newStream()) {
            return file.reading(() -> {
                if (length > listed.bytes() - offset) {
                    throw new EOFException("The vector at byte %s runs past its end.".formatted(offset));
                }
                byte[] bytes = new byte[Math.toIntExact(length)];
                in.seek(offset);
                IOUtil.readFully(in, bytes, 0, bytes.length);
                MeasuredStream.checkEnd(in, listed.bytes());
                // Iceberg checks the bytes against this description.
                DeleteFile description = FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
                        .ofPositionDeletes()
                        .withPath(listed.path())
                        .withFormat(FileFormat.PUFFIN)
                        .withFileSizeInBytes(listed.bytes())
                        .withRecordCount(listed.rows())
                        .withContentOffset(offset)
                        .withContentSizeInBytes(length)
                        .withReferencedDataFile(listed.path())
                        .build();
                return PositionDeleteIndex.deserialize(bytes, description);
            });
        }
    }
}

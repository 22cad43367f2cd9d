package dev.lakeferry.source.internal.format;

import dev.lakeferry.source.model.StoredFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.FileMetadataParser;

/** Reads deletion vectors out of their files. Used by one thread at a time. */
@Internal
public final class DeletionVectors {
    private static final int KEPT_FOOTERS = 32;
    private static final int TRAILER_BYTES = 12;
    private static final int PUFFIN_MAGIC = 0x31414650; // PFA1

    /** For each file that was read of late, the name of the data file that the vector at each offset is for. */
    private final Map<String, Map<Long, String>> owners = new LinkedHashMap<>(16, 0.75f, true);

    /**
     * The vector in these bytes of the file, checked against its checksum, the manifest's count of positions, and the
     * data file that the manifest says it is for.
     */
    public PositionDeleteIndex read(SourceFile file, long offset, long length, String dataFile) throws IOException {
        try (SeekableInputStream in = file.newStream()) {
            return file.reading(() -> {
                byte[] bytes = read(in, file.listed(), offset, length);
                String owner = ownersIn(in, file.listed()).get(offset);
                if (owner != null && !owner.equals(nameOf(dataFile))) {
                    throw new IOException(
                            "The vector at byte %s is for %s, not for %s.".formatted(offset, owner, nameOf(dataFile)));
                }
                // Iceberg checks the bytes against this description.
                DeleteFile description = FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
                        .ofPositionDeletes()
                        .withPath(file.listed().path())
                        .withFormat(FileFormat.PUFFIN)
                        .withFileSizeInBytes(file.listed().bytes())
                        .withRecordCount(file.listed().rows())
                        .withContentOffset(offset)
                        .withContentSizeInBytes(length)
                        .withReferencedDataFile(dataFile)
                        .build();
                return PositionDeleteIndex.deserialize(bytes, description);
            });
        }
    }

    /** One footer may list thousands of vectors, so it is not read again for each. */
    private Map<Long, String> ownersIn(SeekableInputStream in, StoredFile file) throws IOException {
        Map<Long, String> names = owners.get(file.path());
        if (names == null) {
            names = readOwners(in, file);
            owners.put(file.path(), names);
            if (owners.size() > KEPT_FOOTERS) {
                owners.remove(owners.keySet().iterator().next());
            }
        }
        return names;
    }

    /** Empty if there is no plain Puffin footer: the manifest alone locates a vector, so any file may hold one. */
    private static Map<Long, String> readOwners(SeekableInputStream in, StoredFile file) throws IOException {
        long footerEnd = file.bytes() - TRAILER_BYTES;
        var trailer = ByteBuffer.wrap(read(in, file, footerEnd, TRAILER_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
        int size = trailer.getInt();
        int flags = trailer.getInt();
        Map<Long, String> names = new HashMap<>();
        if (trailer.getInt() == PUFFIN_MAGIC && flags == 0) {
            String json = new String(read(in, file, footerEnd - size, size), StandardCharsets.UTF_8);
            for (BlobMetadata blob : FileMetadataParser.fromJson(json).blobs()) {
                String dataFile = blob.properties().get("referenced-data-file");
                if (dataFile != null) {
                    names.put(blob.offset(), nameOf(dataFile));
                }
            }
        }
        return names;
    }

    /** Without its folder, since a table that was moved keeps its footers as they were. */
    private static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private static byte[] read(SeekableInputStream in, StoredFile file, long offset, long length) throws IOException {
        if (offset < 0 || length < 0 || length > file.bytes() - offset) {
            throw new EOFException("It has no %s bytes at byte %s.".formatted(length, offset));
        }
        byte[] bytes = new byte[Math.toIntExact(length)];
        in.seek(offset);
        IOUtil.readFully(in, bytes, 0, bytes.length);
        return bytes;
    }
}

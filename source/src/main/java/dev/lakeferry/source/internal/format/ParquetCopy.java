package dev.lakeferry.source.internal.format;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.hadoop.metadata.IndexReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies a Parquet file for sync, and checks it in the same pass over its bytes. Once {@code cancelled} holds, a copy
 * ends in a {@link CancellationException}.
 *
 * @param bytes the length of the copy
 */
@Internal
public record ParquetCopy(Result result, long bytes) {
    private static final Logger LOG = LoggerFactory.getLogger(ParquetCopy.class);

    /** What the pass has shown. */
    public enum Result {
        /** The copy is whole, and every page has its checksum. */
        CHECKED,
        /** The copy is whole and well formed, but some page has no checksum, so only decoding can show damage. */
        UNCHECKED,
        /**
         * The copy was given up. Decoding the file names its damage, or gives its rows if they are unharmed, as when
         * only a page index is broken.
         */
        UNSOUND
    }

    private interface Pass {
        void run(CopyingStream in, CheckedPages pages) throws IOException;
    }

    private record Part(long start, ThrowingRunnable<IOException> check) {}

    /** Writes the file to {@code out}, byte for byte. */
    public static ParquetCopy copy(SourceFile file, ParquetFooter footer, OutputStream out, BooleanSupplier cancelled)
            throws IOException {
        return run(file, out, cancelled, (in, pages) -> copyAll(in, pages, footer));
    }

    /** Writes the layout's columns to {@code out}, under a new footer. */
    public static ParquetCopy splice(SourceFile file, ParquetLayout layout, OutputStream out, BooleanSupplier cancelled)
            throws IOException {
        return run(file, out, cancelled, (in, pages) -> new ParquetSplice(in, pages, layout).write());
    }

    private static ParquetCopy run(SourceFile file, OutputStream out, BooleanSupplier cancelled, Pass pass)
            throws IOException {
        try (SeekableInputStream stream = file.newStream()) {
            var in = new CopyingStream(file, stream, out, cancelled);
            var pages = new CheckedPages(in);
            try {
                pass.run(in, pages);
                in.copying(false);
                return new ParquetCopy(pages.everyPageChecked() ? Result.CHECKED : Result.UNCHECKED, in.copyPosition());
            } catch (IOException | RuntimeException e) {
                in.rethrowFailure();
                LOG.warn(
                        "File {} is read as rows, not copied: {}", file.listed().path(), e.toString());
                return new ParquetCopy(Result.UNSOUND, 0);
            }
        }
    }

    private static void copyAll(CopyingStream in, CheckedPages pages, ParquetFooter footer) throws IOException {
        List<Part> parts = new ArrayList<>();
        for (ColumnChunkMetaData chunk : footer.chunks()) {
            parts.add(new Part(chunk.getStartingPos(), () -> pages.read(chunk, null)));
            IndexReference bounds = chunk.getColumnIndexReference();
            if (bounds != null) {
                parts.add(new Part(bounds.getOffset(), () -> pages.readIndex(bounds, Util::readColumnIndex)));
            }
            IndexReference offsets = chunk.getOffsetIndexReference();
            if (offsets != null) {
                parts.add(new Part(offsets.getOffset(), () -> pages.readIndex(offsets, Util::readOffsetIndex)));
            }
        }
        parts.sort(Comparator.comparingLong(Part::start));
        in.copying(true);
        pages.checkMagic();
        for (Part part : parts) {
            in.pass(part.start() - in.position(), null);
            part.check().run();
        }
        in.pass(in.length() - in.position(), null);
    }
}

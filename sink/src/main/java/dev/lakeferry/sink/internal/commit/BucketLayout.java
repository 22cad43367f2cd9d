package dev.lakeferry.sink.internal.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.deletionvectors.DeletionVectorsIndexFile;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;

/**
 * The names of a bucket's files and deletion vectors. It decides whether a compaction may still be committed, for the
 * committer and for the writers alike, so that they agree.
 *
 * <p>Paimon only checks that a compaction's inputs still exist. But a compaction also rests on the files above level 0
 * that it left alone: it looks keys up in them, marks their rows deleted, and drops deletes that they make needless.
 */
record BucketLayout(Set<File> files, Set<String> vectors) {

    /** A file keeps its name when a compaction only moves it up a level. */
    record File(String name, int level) {
        static File of(DataFileMeta file) {
            return new File(file.fileName(), file.level());
        }
    }

    /** Whether a compaction that was built on {@code basis} is right for this bucket. */
    boolean admits(CompactIncrement compaction, String basis) {
        return basis().equals(basis)
                && compaction.compactBefore().stream().map(File::of).allMatch(files::contains);
    }

    /** The bucket once that compaction is committed. */
    BucketLayout after(CompactIncrement compaction) {
        Set<File> nextFiles = new HashSet<>(files);
        compaction.compactBefore().forEach(file -> nextFiles.remove(File.of(file)));
        compaction.compactAfter().forEach(file -> nextFiles.add(File.of(file)));
        Set<String> nextVectors = new HashSet<>(vectors);
        compaction.deletedIndexFiles().forEach(index -> nextVectors.remove(index.fileName()));
        for (IndexFileMeta index : compaction.newIndexFiles()) {
            if (index.indexType().equals(DeletionVectorsIndexFile.DELETION_VECTORS_INDEX)) {
                nextVectors.clear();
                nextVectors.add(index.fileName());
            }
        }
        return new BucketLayout(nextFiles, nextVectors);
    }

    /** A digest of all that a compaction rests on besides its inputs. */
    String basis() {
        String names = Stream.concat(
                        files.stream().filter(file -> file.level() > 0).map(file -> file.name() + "@" + file.level()),
                        vectors.stream())
                .sorted()
                .collect(Collectors.joining("/"));
        return UUID.nameUUIDFromBytes(names.getBytes(UTF_8)).toString();
    }
}

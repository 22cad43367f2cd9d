package dev.lakeferry.it.stocksink;

import dev.lakeferry.sink.ListingCatalog;
import dev.lakeferry.sink.PaimonTables;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.InstantiationUtil;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;

/**
 * What a sink left besides its rows. {@link SinksJob} takes it down, since only paimon-flink reads joined changelog files.
 *
 * @param changes each key's, in order. Keys in different buckets or partitions have no order between them
 * @param effects those that the kind of table is about, or none
 */
record Outcome(Map<Object, List<List<Object>>> changes, List<Object> effects) implements Serializable {
    static void store(TableKind kind, Path root, String sink) throws IOException {
        FileStoreTable table = PaimonTables.load(kind.folder(root, sink));
        boolean partitioned = !table.partitionKeys().isEmpty();
        Map<Object, List<List<Object>>> changes = PaimonTables.changelog(table).stream()
                .collect(Collectors.groupingBy(
                        change -> partitioned ? List.of(change.get(1), change.get(2)) : change.get(2)));
        var outcome = new Outcome(changes, new ArrayList<>(effects(kind, table, kind.folder(root, sink), sink)));
        Files.write(file(kind, root, sink), InstantiationUtil.serializeObject(outcome));
    }

    static Outcome stored(TableKind kind, Path root, String sink) throws IOException, ClassNotFoundException {
        return InstantiationUtil.deserializeObject(
                Files.readAllBytes(file(kind, root, sink)), Outcome.class.getClassLoader());
    }

    private static Path file(TableKind kind, Path root, String sink) {
        return root.resolve(sink + "-" + kind);
    }

    private static List<?> effects(TableKind kind, FileStoreTable table, Path folder, String sink) throws IOException {
        return switch (kind) {
            case MARKED_DONE, MARKED_DONE_IN_BATCH -> some(PaimonTables.donePartitions(folder).stream());
            case STATISTICS ->
                some(ListingCatalog.REPORTED.get(sink + "." + kind).values().stream()
                        .map(partition -> partition.spec() + " has " + partition.recordCount())
                        .sorted());
            case SAVEPOINT_TAG ->
                some(table.tagManager().allTagNames().stream()
                        .map(tag -> tag
                                + PaimonTables.rows(table.copy(Map.of("scan.tag-name", tag))).stream()
                                        .map(List::toString)
                                        .sorted()
                                        .toList()));
            case PRECOMMIT_COMPACT, JOINED_CHANGELOG, JOINED_LOOKUP_CHANGELOG ->
                filesOnDisk(folder, kind.hasChangelog() ? ".*changelog-.*" : "data-.*");
            case POSTPONED, POSTPONED_IN_BATCH ->
                some(table.store().newScan().plan().files().stream()
                        .map(file -> file.bucket() + " of " + file.totalBuckets() + " in "
                                + file.file().fileFormat())
                        .distinct()
                        .sorted());
            case CLUSTERED -> some(inFileOrder(table, table.rowType().project("v")));
            // Along the Hilbert curve the two sinks order near rows differently, so BeforeCommitTest checks ours.
            case Z_ORDERED -> some(inFileOrder(table, table.rowType().project("v", "k")));
            case ROW_TRACKING, DATA_EVOLUTION ->
                some(inFileOrder(table, RowType.of(SpecialFields.ROW_ID))
                        .map(id -> (Long) id.get(0))
                        .sorted());
            default -> List.of();
        };
    }

    private static List<?> some(Stream<?> effects) {
        List<?> all = effects.toList();
        if (all.isEmpty()) {
            throw new AssertionError("The sink had no effect to compare.");
        }
        return all;
    }

    /** The names, without their random parts. */
    private static List<?> filesOnDisk(Path folder, String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return some(files.map(file -> file.getFileName().toString())
                    .filter(name -> name.matches(pattern))
                    .map(name -> name.replaceFirst("-\\p{XDigit}{8}-.*\\.", "."))
                    .sorted());
        }
    }

    /** Each file's rows as it stores them, and the files by their first value. */
    private static Stream<List<Object>> inFileOrder(FileStoreTable table, RowType columns) throws IOException {
        List<List<List<Object>>> files = new ArrayList<>();
        for (DataSplit split : table.copy(Map.of("source.split.target-size", "1b"))
                .newSnapshotReader()
                .read()
                .dataSplits()) {
            List<List<Object>> rows = new ArrayList<>();
            table.newRead()
                    .withReadType(columns)
                    .createReader(split)
                    .forEachRemaining(row -> rows.add(PaimonTables.values(row, columns)));
            files.add(rows);
        }
        return files.stream()
                .sorted(Comparator.comparing(rows -> (Long) rows.get(0).get(0)))
                .flatMap(List::stream);
    }
}

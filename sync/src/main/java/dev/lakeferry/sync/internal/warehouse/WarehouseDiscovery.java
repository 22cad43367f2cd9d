package dev.lakeferry.sync.internal.warehouse;

import static java.util.Objects.requireNonNull;

import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Names;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.sink.engine.PaimonWarehouse;
import dev.lakeferry.sink.engine.TableAccess;
import dev.lakeferry.source.model.IcebergWarehouse;
import dev.lakeferry.source.model.IcebergWarehouse.Entry;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLister;
import dev.lakeferry.sync.internal.table.Detached;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.Position;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.TableDiscovery;
import dev.lakeferry.sync.internal.table.TargetState;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/** Finds the selected tables of a warehouse, and makes a request for each one that has a target to itself. */
@Internal
public final class WarehouseDiscovery implements TableDiscovery {
    private static final long serialVersionUID = 1L;

    /** Gives a table its settings, or throws an {@link IllegalArgumentException}. */
    public interface Requests extends Serializable {
        SyncRequest of(String name, TableAddress source, TableAccess target);
    }

    /** A target whose source is gone. */
    public record Orphan(TableAccess target, boolean detached) {}

    private record Recorded(Entry source, boolean detached) {}

    private final IcebergWarehouse sources;
    private final PaimonWarehouse targets;
    private final TableSelection selection;
    private final Requests requests;
    private transient @Nullable TableLister lister;
    private transient @Nullable Map<String, SyncRequest> previous;

    public WarehouseDiscovery(
            IcebergWarehouse sources, PaimonWarehouse targets, TableSelection selection, Requests requests) {
        this.sources = sources;
        this.targets = targets;
        this.selection = selection;
        this.requests = requests;
    }

    @Override
    public Listing list() throws IOException {
        lister = lister == null ? sources.lister() : lister;
        Map<String, List<Entry>> byTarget = new TreeMap<>();
        Map<String, Integer> namesakes = new HashMap<>();
        for (Entry entry : lister.list(selection::maySelect)) {
            if (selection.selects(entry.name())) {
                byTarget.computeIfAbsent(identity(selection.targetOf(entry)), unused -> new ArrayList<>())
                        .add(entry);
                namesakes.merge(entry.name(), 1, Integer::sum);
            }
        }
        var listing = new Listing(new TreeMap<>(), new TreeMap<>());
        for (List<Entry> rivals : byTarget.values()) {
            for (Entry entry : rivals) {
                try {
                    if (namesakes.getOrDefault(entry.name(), 0) > 1) {
                        throw new IllegalArgumentException(
                                "Cannot sync %s: two tables have that name, and one is %s. Rename one, or sync each without --tables."
                                        .formatted(entry.name(), entry.address()));
                    }
                    listing.tables().put(entry.name(), request(entry, rivals));
                } catch (IllegalArgumentException e) {
                    listing.refused().put(entry.name(), Failures.printable(String.valueOf(e.getMessage())));
                }
            }
        }
        previous = listing.tables();
        return listing;
    }

    /** A sentence for each of the patterns that matches no table of the warehouse. */
    public Map<Glob, String> unmatched(Listing listing, List<Glob> patterns) throws IOException {
        Map<Glob, String> sentences = new LinkedHashMap<>();
        List<String> all = null;
        for (Glob glob : patterns) {
            if (Stream.concat(listing.tables().keySet().stream(), listing.refused().keySet().stream())
                    .noneMatch(glob::matches)) {
                all = all == null ? names() : all;
                if (all.stream().noneMatch(glob::matches)) {
                    String hint = Names.hint(glob.text(), all);
                    sentences.put(
                            glob,
                            "Cannot find a table that matches '%s' in %s.%s".formatted(glob.text(), sources, hint));
                }
            }
        }
        return sentences;
    }

    /** The targets whose source the selection takes in and the warehouse no longer has, by the source's name. */
    public Map<String, Orphan> orphans(Listing listing) throws IOException {
        Set<String> claimed = listing.tables().values().stream()
                .map(request -> identity(request.target().toString()))
                .collect(Collectors.toSet());
        Map<String, Orphan> orphans = new TreeMap<>();
        for (String name : targets.tables()) {
            // Opening every table of a large warehouse would be slow.
            boolean likely = !selection.names().isEmpty()
                    || selection.maySelect(name.replaceFirst("(?s)[._].*", ""))
                    || name.startsWith("default.");
            if (!likely
                    || name.indexOf('.') != name.lastIndexOf('.')
                    || claimed.contains(identity(targets.table(name).toString()))) {
                continue;
            }
            Recorded recorded = recordedIn(targets.table(name));
            if (recorded == null) {
                continue;
            }
            Entry source = recorded.source();
            if (selection.selects(source.name())
                    && identity(selection.targetOf(source)).equals(identity(name))
                    && !listing.tables().containsKey(source.name())
                    && !listing.refused().containsKey(source.name())) {
                orphans.put(source.name(), new Orphan(targets.table(name), recorded.detached()));
            }
        }
        return orphans;
    }

    private List<String> names() throws IOException {
        try (TableLister all = sources.lister()) {
            return all.list(start -> true).stream().map(Entry::name).toList();
        }
    }

    private SyncRequest request(Entry entry, List<Entry> rivals) {
        TableAccess target = targets.table(selection.targetOf(entry));
        if (entry.address().inCatalog()
                && Stream.concat(entry.namespace().stream(), Stream.of(entry.table()))
                        .anyMatch(level -> level.contains("."))) {
            throw new IllegalArgumentException(
                    "Cannot sync %s: a part of its name has a dot in it. Rename the table, or leave it out with --exclude."
                            .formatted(entry.name()));
        }
        // A path is stripped wherever it is read, so such a folder would be taken for its neighbour.
        if (!entry.table().equals(entry.table().strip())) {
            throw new IllegalArgumentException(
                    "Cannot sync '%s': its name starts or ends with a space. Rename the table, or leave it out with --exclude."
                            .formatted(entry.name()));
        }
        SyncRequest known = previous == null ? null : previous.get(entry.name());
        boolean same = known != null && known.source().equals(entry.address());
        // A new table must not stop the one that has the target already.
        if (rivals.size() > 1 && !same && !isRecordedIn(target, entry)) {
            throw new IllegalArgumentException(
                    "Cannot sync %s into %s: that is also the target of %s. Give one of them another target in a config file, or leave it out with --exclude."
                            .formatted(
                                    entry.name(),
                                    target,
                                    rivals.stream()
                                            .filter(rival -> !rival.equals(entry))
                                            .map(Entry::name)
                                            .sorted()
                                            .collect(Collectors.joining(" and "))));
        }
        return same ? requireNonNull(known) : requests.of(entry.name(), entry.address(), target);
    }

    private boolean isRecordedIn(TableAccess target, Entry source) {
        Recorded recorded = recordedIn(target);
        return recorded != null && recorded.source().equals(source);
    }

    /** The source that a target is a copy of; null if it is none of this warehouse, or cannot be read. */
    private @Nullable Recorded recordedIn(TableAccess target) {
        try (OpenTable open = target.load()) {
            TableSchema schema = open.table().schema();
            String name = Detached.source(schema);
            if (name == null && MirroredColumns.of(schema) != null) {
                Position position = TargetState.of(open.table()).position();
                name = position == null ? null : position.name();
            }
            Entry source = name == null ? null : sources.entryAt(name);
            return source == null ? null : new Recorded(source, Detached.isOn(schema));
        } catch (IOException | RuntimeException unreadable) {
            return null;
        }
    }

    /** Many catalogs tell no letter case apart. */
    private String identity(String target) {
        return targets.folder() == null ? target.toLowerCase(Locale.ROOT) : target;
    }

    @Override
    public void close() {
        if (lister != null) {
            lister.close();
        }
    }
}

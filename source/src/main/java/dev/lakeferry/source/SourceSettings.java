package dev.lakeferry.source;

import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.internal.spec.SplitSettings;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.Columns;
import dev.lakeferry.source.model.Filters;
import dev.lakeferry.source.model.PlanLimits;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.source.model.TimeMapping;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** What {@link IcebergSourceBuilder} was told so far. {@link #resolve} checks it against the table. */
class SourceSettings {
    public List<String> key = List.of();
    public List<String> columns = List.of();
    public Expression filter = Expressions.alwaysTrue();
    public TimeMapping time = TimeMapping.MILLIS;
    public boolean skipChanges;
    public boolean trustKey;
    public @Nullable String branch;
    public PlanLimits limits = PlanLimits.DEFAULT;

    private final StockOptions options = new StockOptions();
    private ChangeMode mode = ChangeMode.APPENDS;
    private SnapshotRange.@Nullable Point start;
    private boolean startIncluded;
    private SnapshotRange.@Nullable Point end;

    public void mode(ChangeMode chosen) {
        if (mode != ChangeMode.APPENDS && mode != chosen) {
            throw new IllegalArgumentException("Cannot read both changes(env) and retractions(env). Remove one.");
        }
        mode = chosen;
    }

    public void start(SnapshotRange.Point point, boolean included) {
        if (start != null && (!start.equals(point) || startIncluded != included)) {
            throw new IllegalArgumentException("Cannot start from both %s and %s. Remove one.".formatted(start, point));
        }
        start = point;
        startIncluded = included;
    }

    public void end(SnapshotRange.Point point) {
        if (end != null && !end.equals(point) && !(end instanceof SnapshotRange.Latest)) {
            if (point instanceof SnapshotRange.Latest) {
                return;
            }
            throw new IllegalArgumentException("Cannot end at both %s and %s. Remove one.".formatted(end, point));
        }
        end = point;
    }

    public void option(String name, String value) {
        options.set(name, value);
    }

    boolean hasStart() {
        return start != null;
    }

    boolean hasEnd() {
        return end != null;
    }

    public SourceSpec resolve(TableAddress address) {
        options.applyRange(this);
        var range = new SnapshotRange(
                start,
                startIncluded,
                end,
                branch == null ? options.get(IcebergSourceOptions.BRANCH) : branch,
                options.get(IcebergSourceOptions.MAX_PLANNING_SNAPSHOT_COUNT),
                skipChanges);
        try (TableLoader loader = address.open()) {
            Table table = loader.load();
            var names = new Columns(table.schema(), options.get(IcebergSourceOptions.CASE_SENSITIVE));
            SplitSettings splitSettings = options.splitSettings(names, limits, trustKey);
            checkMode(splitSettings);
            ReadSpec read = readSpec(table, names);
            // A start or an end that cannot be had is not an error yet: restored state wins over both.
            new SnapshotHistory(table, range.branch()).head();
            return new SourceSpec(
                    address,
                    TableLoader.uuid(table),
                    read,
                    range,
                    splitSettings,
                    options.get(IcebergSourceOptions.MONITOR_INTERVAL),
                    options.get(IcebergSourceOptions.MAX_ALLOWED_PLANNING_FAILURES));
        }
    }

    private void checkMode(SplitSettings splitSettings) {
        if (!key.isEmpty() && mode != ChangeMode.UPSERTS) {
            throw new IllegalArgumentException(
                    "Cannot use the key %s: only changes(env) reads by key. Add that call, or remove the key."
                            .formatted(key));
        }
        if (trustKey && mode != ChangeMode.UPSERTS) {
            throw new IllegalArgumentException(
                    "Cannot use trustKey(): only changes(env) reads by key. Add that call, or remove this one.");
        }
        String clash = skipChanges
                ? "skipOverwritesAndDeletes()"
                : splitSettings.limit() != SplitSettings.NO_LIMIT
                        ? "a limit"
                        : splitSettings.eventTime() != null ? "a watermark column" : null;
        if (clash != null && mode != ChangeMode.APPENDS) {
            throw new IllegalArgumentException(
                    "Cannot read changes with %s: that is for reads of appends only. Remove one.".formatted(clash));
        }
    }

    private ReadSpec readSpec(Table table, Columns names) {
        List<Integer> keyIds = mode == ChangeMode.UPSERTS ? names.key(key) : List.of();
        if (mode == ChangeMode.UPSERTS && keyIds.isEmpty()) {
            throw new IllegalArgumentException(
                    "Cannot read the changes of %s by key: it has no identifier fields. Call key(...), or use retractions(env), which needs none."
                            .formatted(table.name()));
        }
        var read = new ReadSpec(
                table.schema(), names.select(columns), Filters.normalize(filter, names), time, mode, keyIds);
        read.check();
        return read;
    }
}

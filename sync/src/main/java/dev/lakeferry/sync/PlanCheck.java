package dev.lakeferry.sync;

import dev.lakeferry.common.Failures;
import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.source.engine.SnapshotHistory;
import dev.lakeferry.source.engine.StepPlan;
import dev.lakeferry.source.engine.StepPlanner;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.FileTask;
import dev.lakeferry.source.model.ReadSpec;
import dev.lakeferry.source.model.TableLoader;
import dev.lakeferry.sync.internal.lineage.CopyEstimate;
import dev.lakeferry.sync.internal.table.MirroredColumns;
import dev.lakeferry.sync.internal.table.NewTarget;
import dev.lakeferry.sync.internal.table.Recreation;
import dev.lakeferry.sync.internal.table.SyncDefinition;
import dev.lakeferry.sync.internal.table.SyncRequest;
import dev.lakeferry.sync.internal.table.SyncSetup;
import dev.lakeferry.sync.internal.table.TargetState;
import dev.lakeferry.sync.internal.verify.Comparison;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.TableSchema;
import org.jspecify.annotations.Nullable;

/**
 * Works out a {@link TablePlan}, with the checks that a sync would make.
 *
 * @param keys what to search for duplicates; null if the target has no key
 */
record PlanCheck(TablePlan plan, @Nullable Comparison keys) {
    /** A refusal becomes a problem of the plan. A table that cannot be opened is thrown. */
    static PlanCheck of(SyncRequest request, int parallelism) throws IOException {
        try (TableLoader loader = request.source().open()) {
            boolean exists = request.target().exists();
            try (OpenTable open = exists ? request.target().load() : null) {
                // In this order, or a running sync could record a snapshot that the source as loaded lacks.
                TargetState state = open == null ? null : TargetState.of(open.table());
                Table source = loader.load();
                TablePlan.Layout layout = null;
                try {
                    SyncSetup.checkFlags(request);
                    NewTarget target;
                    if (open == null || state == null) {
                        target = NewTarget.of(request, source, parallelism);
                        layout = layout(target, false);
                        request.target().checkCreatable(target.schema());
                    } else if (request.start() == SyncRequest.Start.RECREATE) {
                        target = Recreation.check(request, source, state, parallelism);
                        layout = layout(target, false);
                    } else {
                        open.requireWritable();
                        target = NewTarget.existing(SyncSetup.check(request, source, state), source, state.schema());
                        layout = layout(target, true);
                    }
                    return new PlanCheck(
                            new TablePlan(layout, size(request, source, target), null, List.of()),
                            target.key().isEmpty()
                                    ? null
                                    : Comparison.ofKeys(request, source, target.definition(), target.key()));
                } catch (IOException | RuntimeException e) {
                    return new PlanCheck(
                            new TablePlan(layout, null, null, List.of(Failures.line(request.hideSecrets(e)))), null);
                }
            }
        }
    }

    /** The plans, after one job has searched all their keys. */
    static List<TablePlan> withKeysChecked(StreamExecutionEnvironment env, List<PlanCheck> checks) throws Exception {
        Iterator<VerifyJob.Found<VerifyJob.Duplicates>> found = VerifyJob.findDuplicates(
                        env,
                        checks.stream()
                                .map(PlanCheck::keys)
                                .filter(Objects::nonNull)
                                .toList())
                .iterator();
        List<TablePlan> plans = new ArrayList<>();
        for (PlanCheck check : checks) {
            plans.add(check.keys == null ? check.plan : check.with(found.next()));
        }
        return plans;
    }

    private TablePlan with(VerifyJob.Found<VerifyJob.Duplicates> found) {
        VerifyJob.Duplicates duplicates = found.result();
        if (duplicates == null) {
            return new TablePlan(plan.layout(), plan.size(), null, List.of(String.valueOf(found.failure())));
        }
        return new TablePlan(
                plan.layout(),
                plan.size(),
                duplicates.keys(),
                duplicates.keys() == 0
                        ? List.of()
                        : List.of(String.format(
                                Locale.ROOT,
                                "The source holds %,d %s more than once, such as %s, and the target would keep one row of each. Remove the duplicates, choose another --key, or use --no-key.",
                                duplicates.keys(),
                                duplicates.keys() == 1 ? "key" : "keys",
                                String.join(", ", duplicates.samples()))));
    }

    private static TablePlan.Layout layout(NewTarget target, boolean exists) {
        return new TablePlan.Layout(
                exists,
                target.schema().fields().stream()
                        .map(field -> field.name() + " " + field.type().asSQLString())
                        .toList(),
                target.schema().primaryKeys(),
                target.partitions(),
                CoreOptions.fromMap(target.schema().options()).bucket(),
                target.leftBehind());
    }

    /** It plans a whole load, so it also meets the faults that the manifests show. */
    private static TablePlan.Size size(SyncRequest request, Table source, NewTarget target) throws IOException {
        SyncDefinition definition = target.definition();
        var read = new ReadSpec(
                source.schema(),
                definition.output(source.schema()),
                definition.filter(source.schema()),
                definition.time(),
                ChangeMode.APPENDS,
                List.of());
        Snapshot head = new SnapshotHistory(source, definition.branch()).head();
        Long snapshot = head == null ? null : Long.valueOf(head.snapshotId());
        long rows = 0;
        long bytes = 0;
        boolean exact = !read.filtered();
        Set<String> sliced = new HashSet<>();
        try (StepPlan plan = new StepPlanner(1).wholeSnapshot(source, read, snapshot)) {
            StepPlan.Part part;
            do {
                part = plan.next();
                for (FileTask task : part.splits().stream()
                        .flatMap(split -> split.tasks().stream())
                        .toList()) {
                    if (task.length() == task.file().bytes()
                            || sliced.add(task.file().path())) {
                        rows += task.file().rows();
                        bytes += task.file().bytes();
                        exact &= task.deleteCount() == 0;
                    }
                }
            } while (!part.last());
        }
        if (!target.key().isEmpty()) {
            return new TablePlan.Size(rows, exact, bytes, 0);
        }
        // The target's columns as they will be, which a target that is behind may not have yet.
        var columns = MirroredColumns.of(source, definition);
        TableSchema schema = TableSchema.create(0, target.withColumns(columns));
        var mirrored = new ReadSpec(
                source.schema(), columns.readFor(schema), read.filter(), read.time(), ChangeMode.APPENDS, List.of());
        return new TablePlan.Size(
                rows, exact, bytes, CopyEstimate.bytes(request.source(), source, snapshot, mirrored, schema));
    }
}

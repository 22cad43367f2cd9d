package dev.lakeferry.sink.internal.after;

import dev.lakeferry.common.Names;
import dev.lakeferry.sink.engine.Commits;
import dev.lakeferry.sink.engine.StockOptions;
import dev.lakeferry.sink.internal.state.Chore;
import dev.lakeferry.sink.internal.state.Committable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.Options;
import org.apache.paimon.partition.PartitionTimeExtractor;
import org.apache.paimon.partition.actions.PartitionMarkDoneAction;
import org.apache.paimon.partition.actions.SuccessFileMarkDoneAction;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.PartitionPathUtils;
import org.apache.paimon.utils.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs Paimon's {@code partition.mark-done-action}s for a partition whose time is over and that has been idle since, and
 * for all written partitions at the end of input.
 */
final class MarkDone implements Action {
    private static final Logger LOG = LoggerFactory.getLogger(MarkDone.class);
    private static final long NO_WATERMARK = Long.MIN_VALUE;

    private final FileStoreTable table;
    private final Options options;
    private final boolean byWatermark;
    private final PartitionTimeExtractor times;
    private final IdlePartitions partitions;
    private @Nullable List<PartitionMarkDoneAction> marks;

    MarkDone(FileStoreTable table) {
        CoreOptions core = table.coreOptions();
        this.table = table;
        this.options = core.toConfiguration();
        this.byWatermark = options.get(StockOptions.MARK_DONE_MODE).strip().equalsIgnoreCase("watermark");
        this.times = new PartitionTimeExtractor(core.partitionTimestampPattern(), core.partitionTimestampFormatter());
        this.partitions = new IdlePartitions(table, Chore.Kind.MARK_DONE);
    }

    /** A job with checkpoints needs the idle time, as the stock sink does: its input also ends when it is only drained. */
    static boolean isOn(FileStoreTable table, boolean checkpointed) {
        Options options = table.coreOptions().toConfiguration();
        return !table.partitionKeys().isEmpty()
                && (checkpointed
                        ? options.contains(StockOptions.IDLE_TIME_TO_DONE)
                        : options.get(CoreOptions.PARTITION_MARK_DONE_WHEN_END_INPUT));
    }

    /** Makes Paimon's actions and closes them again. A custom one may need a task's class loader, so it is not made. */
    @Override
    public void check() {
        List<String> known = Stream.of(CoreOptions.PartitionMarkDoneAction.values())
                .map(Object::toString)
                .toList();
        for (String action : actions()) {
            try {
                if (!known.contains(action)) {
                    throw new IllegalArgumentException(
                            "It is not one of %s.%s".formatted(known, Names.hint(action, known)));
                }
                if (!action.equals("custom")) {
                    create(List.of(action)).forEach(IOUtils::closeQuietly);
                } else if (StringUtils.isNullOrWhitespaceOnly(
                        table.coreOptions().partitionMarkDoneCustomClass())) {
                    throw new IllegalArgumentException("It needs partition.mark-done-action.custom.class.");
                }
            } catch (RuntimeException e) {
                throw new IllegalArgumentException(
                        "Cannot mark partitions of %s done with partition.mark-done-action=%s. %s"
                                .formatted(table.name(), action, e.getMessage()),
                        e);
            }
        }
        String formatter = table.coreOptions().partitionTimestampFormatter();
        try {
            var unused = DateTimeFormatter.ofPattern(Objects.requireNonNullElse(formatter, ""), Locale.ROOT);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Cannot mark partitions of %s done with partition.timestamp-formatter=%s. %s. Give a pattern such as yyyyMMdd."
                            .formatted(table.name(), formatter, e.getMessage()),
                    e);
        }
    }

    /** The time for which the job was down is no sign that a partition has all its rows. */
    @Override
    public void resume(Chore chore, long now) {
        partitions.touch(chore.subject(), byWatermark ? chore.millis() : now);
    }

    /** Where readers see rows only once they are compacted, a compaction is a write too. */
    @Override
    public void written(List<CommitMessage> files, @Nullable Long watermark, long now) {
        partitions.touch(
                table.coreOptions().batchScanSkipLevel0() ? files : Commits.newFiles(files), time(watermark, now));
    }

    @Override
    public List<Chore> due(Committable commit, long now) {
        if (commit.last() && options.get(CoreOptions.PARTITION_MARK_DONE_WHEN_END_INPUT)) {
            return partitions.take((path, written) -> true);
        }
        Duration idle = options.get(StockOptions.IDLE_TIME_TO_DONE);
        Duration length = options.get(StockOptions.PARTITION_INTERVAL);
        long time = time(commit.watermark(), now);
        if (idle == null || length == null || time == NO_WATERMARK) {
            return List.of();
        }
        for (Chore timeless : partitions.take((path, written) -> start(path).isEmpty())) {
            LOG.warn(
                    "Cannot mark partition {} of {} done: it names no time. Check partition.timestamp-pattern and partition.timestamp-formatter.",
                    timeless.subject(),
                    table.name());
        }
        return partitions.take((path, written) ->
                time - idle.toMillis() > Math.max(written, start(path).orElseThrow() + length.toMillis()));
    }

    @Override
    public List<Chore> owed() {
        return partitions.all();
    }

    @Override
    public void run(Chore chore, String job) throws Exception {
        if (marks == null) {
            marks = create(actions());
        }
        for (PartitionMarkDoneAction mark : marks) {
            try {
                mark.markDone(chore.subject());
            } catch (UncheckedIOException e) {
                if (mark instanceof SuccessFileMarkDoneAction && e.getCause() instanceof JsonProcessingException) {
                    throw new IOException(
                            "the _SUCCESS file of partition %s is damaged, or is not Paimon's. Delete it, and the job will write it anew."
                                    .formatted(chore.subject()),
                            e);
                }
                throw e;
            }
        }
        LOG.info("Marked partition {} of {} done.", chore.subject(), table.name());
    }

    @Override
    public void replay(Chore chore, String job) throws Exception {
        if (options.get(StockOptions.MARK_DONE_ON_RESTORE)) {
            run(chore, job);
        }
    }

    @Override
    public void close() {
        if (marks != null) {
            marks.forEach(IOUtils::closeQuietly);
        }
    }

    private List<String> actions() {
        return Stream.of(options.get(CoreOptions.PARTITION_MARK_DONE_ACTION).split(",", -1))
                .map(action -> action.strip().toLowerCase(Locale.ROOT).replace('_', '-'))
                .filter(action -> !action.isEmpty())
                .distinct()
                .toList();
    }

    private List<PartitionMarkDoneAction> create(List<String> actions) {
        Map<String, String> chosen = new HashMap<>(options.toMap());
        chosen.put(CoreOptions.PARTITION_MARK_DONE_ACTION.key(), String.join(",", actions));
        return actions.isEmpty()
                ? List.of()
                : PartitionMarkDoneAction.createActions(
                        Thread.currentThread().getContextClassLoader(), table, CoreOptions.fromMap(chosen));
    }

    private long time(@Nullable Long watermark, long now) {
        return byWatermark ? Objects.requireNonNullElse(watermark, NO_WATERMARK) : now;
    }

    /** A watermark is in UTC, and the clock in the JVM's zone. */
    private Optional<Long> start(String path) {
        try {
            return Optional.of(times.extract(PartitionPathUtils.extractPartitionSpecFromPath(new Path(path)))
                    .atZone(byWatermark ? ZoneOffset.UTC : ZoneId.systemDefault())
                    .toInstant()
                    .toEpochMilli());
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }
}

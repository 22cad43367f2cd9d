package dev.lakeferry.source.model;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;

/**
 * File tasks that one reader works through in order, and how far it has come.
 *
 * @param joined whether the tasks are both sides of one change, so that a removed key that is also added is not emitted
 * @param eventTime no row has an earlier event time, in epoch milliseconds; {@link #NO_TIME} if that is not known
 * @param layout {@link #layoutOf} the table when the split was planned
 */
@Internal
public record IcebergSplit(
        String splitId, List<FileTask> tasks, boolean joined, long eventTime, int layout, Resume resume)
        implements SourceSplit {
    public static final long NO_TIME = Long.MIN_VALUE;
    public static final Comparator<IcebergSplit> BY_EVENT_TIME = Comparator.comparingLong(IcebergSplit::eventTime);

    /**
     * Where reading goes on.
     *
     * @param position the raw position in that task's file of the first row that is not yet emitted
     * @param skipRows how many rows from there on were emitted all the same; the stock source counts so
     */
    public record Resume(int task, long position, long skipRows) {
        public static final Resume START = new Resume(0, 0, 0);
    }

    public static IcebergSplit of(Table table, List<FileTask> tasks, boolean joined, long eventTime) {
        return new IcebergSplit(UUID.randomUUID().toString(), tasks, joined, eventTime, layoutOf(table), Resume.START);
    }

    /** A hash of what readers take from a table's metadata. They load it again only when this changes. */
    public static int layoutOf(Table table) {
        return Objects.hash(
                TableLoader.uuid(table),
                table.schemas().keySet().toString(),
                table.properties().get(TableProperties.DEFAULT_NAME_MAPPING));
    }

    public IcebergSplit withTasks(List<FileTask> others) {
        return new IcebergSplit(splitId, others, joined, eventTime, layout, Resume.START);
    }

    public IcebergSplit resumingAt(Resume point) {
        return new IcebergSplit(splitId, tasks, joined, eventTime, layout, point);
    }

    public List<FileTask> remaining() {
        return tasks.subList(resume.task(), tasks.size());
    }

    /** Flink logs each split, so this stays short. */
    @Override
    public String toString() {
        return "%s (%s files)".formatted(splitId, tasks.size());
    }
}

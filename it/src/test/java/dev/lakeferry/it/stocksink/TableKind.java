package dev.lakeferry.it.stocksink;

import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.PaimonColumns;
import java.nio.file.Path;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.types.RowKind;
import org.apache.paimon.schema.Schema;

/** The kinds of table that both sinks write, each with a seeded changelog that suits it. */
enum TableKind {
    FIXED_BUCKETS(true, "primary-key=p,k partition=p bucket=3 num-sorted-run.compaction-trigger=2"),
    ORC(true, "primary-key=k bucket=2 file.format=orc"),
    DYNAMIC_BUCKETS(true, "primary-key=p,k partition=p dynamic-bucket.target-row-num=10"),
    APPEND(false, "partition=p compaction.min.file-num=2"),
    BUCKETED_APPEND(false, "bucket=2 bucket-key=k"),
    PARTIAL_UPDATE(false, "primary-key=k bucket=2 merge-engine=partial-update changelog-producer=lookup"),
    AGGREGATION(false, "primary-key=k bucket=2 merge-engine=aggregation fields.v.aggregate-function=sum"),
    FIRST_ROW(false, "primary-key=k bucket=2 merge-engine=first-row changelog-producer=lookup"),
    SEQUENCE_FIELD(false, "primary-key=k bucket=2 sequence.field=v"),
    ROW_KIND_FIELD(false, "primary-key=k bucket=2 rowkind.field=op changelog-producer=input"),
    IGNORE_DELETE(true, "primary-key=k bucket=2 ignore-delete=true"),
    DELETION_VECTORS(true, "primary-key=k bucket=2 deletion-vectors.enabled=true"),
    INPUT_CHANGELOG(true, "primary-key=k bucket=2 changelog-producer=input"),
    LOOKUP_CHANGELOG(true, "primary-key=k changelog-producer=lookup dynamic-bucket.target-row-num=10"),
    FULL_COMPACTION_CHANGELOG(true, "primary-key=k bucket=2 changelog-producer=full-compaction"),
    CROSS_PARTITION(true, "primary-key=k partition=p changelog-producer=lookup"),
    CROSS_PARTITION_AGGREGATION(
            false, "primary-key=k partition=p merge-engine=aggregation fields.v.aggregate-function=sum"),
    CROSS_PARTITION_PARTIAL_UPDATE(false, "primary-key=k partition=p merge-engine=partial-update"),
    CROSS_PARTITION_FIRST_ROW(false, "primary-key=k partition=p merge-engine=first-row changelog-producer=lookup"),
    CROSS_PARTITION_TTL(true, "primary-key=k partition=p cross-partition-upsert.index-ttl=1d"),
    CROSS_PARTITION_FIXED_BUCKETS(true, "primary-key=k partition=p bucket=2"),
    POSTPONED(true, "primary-key=p,k partition=p bucket=-2"),
    POSTPONED_IN_BATCH(Run.BATCH, "primary-key=p,k partition=p bucket=-2"),
    MARKED_DONE(
            false,
            "partition=p partition.time-interval=1d partition.idle-time-to-done=1h partition.end-input-to-done=true"),
    MARKED_DONE_IN_BATCH(Run.BATCH, "partition=p partition.end-input-to-done=true"),
    STATISTICS(
            false,
            "partition=p write-only=true metastore.partitioned-table=true partition.idle-time-to-report-statistic=1h"),
    SAVEPOINT_TAG(Run.STOPPED, "primary-key=k bucket=2 sink.savepoint.auto-tag=true"),
    PRECOMMIT_COMPACT(false, "partition=p write-only=true precommit-compact=true"),
    JOINED_CHANGELOG(true, "primary-key=k bucket=3 changelog-producer=input precommit-compact=true"),
    JOINED_LOOKUP_CHANGELOG(true, "primary-key=k bucket=3 changelog-producer=lookup precommit-compact=true"),
    LOCAL_MERGE(true, "primary-key=k bucket=2 changelog-producer=input local-merge-buffer-size=1mb"),
    CLUSTERED(Run.BATCH, "clustering.columns=v sink.parallelism=2"),
    Z_ORDERED(Run.BATCH, "clustering.columns=v,k sink.parallelism=1"),
    HILBERT_ORDERED(Run.BATCH, "clustering.columns=v,k clustering.strategy=hilbert sink.parallelism=1"),
    ROW_TRACKING(false, "row-tracking.enabled=true compaction.min.file-num=2"),
    DATA_EVOLUTION(false, "row-tracking.enabled=true data-evolution.enabled=true");

    /** The job that writes it. */
    enum Run {
        /** Checkpoints, up to the end of its input. */
        STREAMING,
        /** Is stopped with a savepoint, before its first checkpoint. */
        STOPPED,
        BATCH
    }

    static final RowType TYPE = (RowType) LogicalTypeParser.parse(
            "ROW<p STRING, k INT, v BIGINT, s STRING, op STRING>", TableKind.class.getClassLoader());

    final Run run;
    private final boolean retracts;
    private final String options;

    TableKind(Run run, String options) {
        this.run = run;
        this.retracts = false;
        this.options = options;
    }

    TableKind(boolean retracts, String options) {
        this.run = Run.STREAMING;
        this.retracts = retracts;
        this.options = options;
    }

    boolean hasChangelog() {
        return options.contains("changelog-producer");
    }

    Path folder(Path root, String sink) {
        return root.resolve(sink + ".db").resolve(name());
    }

    /** In a catalog that takes partition statistics, if the kind has them. */
    PaimonTable table(Path root, String sink) {
        return this == STATISTICS
                ? PaimonTable.inCatalog(
                        Map.of("metastore", "listing", "warehouse", root.toString()), sink + "." + name())
                : PaimonTable.at(folder(root, sink).toString());
    }

    void create(Path root, String sink) {
        var schema = Schema.newBuilder().options(PaimonTables.options(options));
        PaimonColumns.rowType(TYPE).getFields().forEach(field -> schema.column(field.name(), field.type()));
        PaimonTables.create(folder(root, sink), schema.build());
    }

    /** The same index always gives the same row. */
    RowData row(long index) {
        var random = new SplittableRandom(name().hashCode() + index);
        RowKind kind = RowKind.fromByteValue((byte) random.nextInt(4));
        return GenericRowData.ofKind(
                retracts ? kind : RowKind.INSERT,
                StringData.fromString("2020-01-0" + (1 + random.nextInt(2))),
                random.nextInt(60),
                random.nextLong(1000),
                random.nextBoolean() ? null : StringData.fromString("text " + index),
                StringData.fromString(kind.shortString()));
    }
}

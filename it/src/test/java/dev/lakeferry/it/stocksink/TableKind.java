package dev.lakeferry.it.stocksink;

import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.PaimonColumns;
import java.nio.file.Path;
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
    FULL_COMPACTION_CHANGELOG(true, "primary-key=k bucket=2 changelog-producer=full-compaction");

    static final RowType TYPE = (RowType) LogicalTypeParser.parse(
            "ROW<p STRING, k INT, v BIGINT, s STRING, op STRING>", TableKind.class.getClassLoader());

    private final boolean retracts;
    private final String options;

    TableKind(boolean retracts, String options) {
        this.retracts = retracts;
        this.options = options;
    }

    boolean hasChangelog() {
        return options.contains("changelog-producer");
    }

    Path folder(Path root, String sink) {
        return root.resolve(sink + ".db").resolve(name());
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
                StringData.fromString("p" + random.nextInt(2)),
                random.nextInt(60),
                random.nextLong(1000),
                random.nextBoolean() ? null : StringData.fromString("text " + index),
                StringData.fromString(kind.shortString()));
    }
}

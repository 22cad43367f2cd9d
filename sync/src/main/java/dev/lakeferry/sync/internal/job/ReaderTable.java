package dev.lakeferry.sync.internal.job;

import dev.lakeferry.sink.engine.OpenTable;
import dev.lakeferry.source.engine.IcebergSplitReader;
import dev.lakeferry.sync.internal.lineage.GroupWriter;
import dev.lakeferry.sync.internal.step.SyncStep;
import dev.lakeferry.sync.internal.table.TargetEncoder;
import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.util.IOUtils;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** What a reader keeps of one table from split to split. */
final class ReaderTable implements Closeable {
    private final IcebergSplitReader source;
    private final String[] spillFolders;
    private SyncStep step;
    private @Nullable OpenTable target;
    private @Nullable GroupWriter groups;
    private @Nullable TargetEncoder encoder;

    ReaderTable(SyncStep step, String[] spillFolders) {
        this.source = new IcebergSplitReader(step.sync().request().source());
        this.spillFolders = spillFolders;
        this.step = step;
    }

    ReaderTable begin(SyncStep next) {
        if (!next.sync().targetId().equals(step.sync().targetId())) {
            IOUtils.closeQuietly(target);
            target = null;
        }
        step = next;
        groups = null;
        encoder = null;
        return this;
    }

    SyncStep step() {
        return step;
    }

    IcebergSplitReader source() {
        return source;
    }

    /** For the rows that are routed. */
    TargetEncoder encoder() {
        if (encoder == null) {
            encoder = new TargetEncoder(step.read(), step.schema());
        }
        return encoder;
    }

    GroupWriter groups() throws IOException {
        if (target == null) {
            target = step.sync().request().target().load();
        }
        if (groups == null) {
            FileStoreTable table = target.withSchema(step.schema()).table();
            groups = new GroupWriter(table, step.read(), step.attempt(table), source, spillFolders);
        }
        return groups;
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(source, target);
    }
}

package dev.lakeferry.peer;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.table.data.RowData;

/** Stateful operators of a user's own. Both pass every row. */
final class UserOperators {
    static final int KEYS = 7;

    private UserOperators() {}

    /** Keeps every id in operator state, under the name that the legacy reader also uses. */
    static final class Seen extends RichFilterFunction<RowData> implements CheckpointedFunction {
        private transient ListState<Long> ids;

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            ids = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("splits", Types.LONG));
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) {}

        @Override
        public boolean filter(RowData row) throws Exception {
            ids.add(row.getLong(0));
            return true;
        }
    }

    /** Counts each key's rows in keyed state. */
    static final class Count extends RichFilterFunction<RowData> {
        private transient ValueState<Long> count;

        @Override
        public void open(OpenContext context) {
            count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
        }

        @Override
        public boolean filter(RowData row) throws Exception {
            count.update(count.value() == null ? 1 : count.value() + 1);
            return true;
        }
    }
}

package dev.lakeferry.app.savepoint;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.jspecify.annotations.Nullable;

/**
 * One operator's entry in a savepoint's metadata.
 *
 * @param name empty if unknown: Flink 1.20 stores none
 * @param uid empty if unknown, or if the operator had none
 * @param opaque whether it has keyed or raw state, which is never looked into
 * @param body the entry's bytes after the id, which name files relative to the savepoint and so can be copied as they are
 */
record Operator(
        OperatorID id,
        String name,
        String uid,
        int maxParallelism,
        boolean finished,
        @Nullable StateBytes coordinator,
        List<ListStates> subtasks,
        boolean opaque,
        List<StateBytes.InFile> files,
        ByteBuffer body) {

    SortedSet<String> stateNames() {
        SortedSet<String> names = new TreeSet<>();
        subtasks.forEach(subtask -> names.addAll(subtask.offsets().keySet()));
        return names;
    }

    boolean hasElements(String stateName) {
        return subtasks.stream()
                .anyMatch(subtask ->
                        !subtask.offsets().getOrDefault(stateName, List.of()).isEmpty());
    }

    /** The elements of one list state, from all subtasks. */
    List<byte[]> elements(String stateName, SavepointFolder folder) throws IOException {
        List<byte[]> elements = new ArrayList<>();
        for (ListStates subtask : subtasks) {
            elements.addAll(subtask.elements(stateName, folder));
        }
        return elements;
    }

    /** Whether Flink needs an operator with this id to restore strictly, or to know that it had finished. */
    boolean needsOwner() {
        return finished || opaque || coordinator != null || !subtasks.isEmpty();
    }

    /** Whether anything would be lost with it: a list state with no element holds nothing. */
    boolean holdsState() {
        return opaque || coordinator != null || stateNames().stream().anyMatch(this::hasElements);
    }

    String label() {
        return id + (name.isEmpty() ? "" : " '" + name + "'") + (uid.isEmpty() ? "" : ", uid '" + uid + "'");
    }
}

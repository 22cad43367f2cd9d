package dev.lakeferry.sink;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.RowKind;

/** Seeded upserts and deletes over a few keys and partitions, and the rows that they leave. */
final class RandomChanges {
    private final Random random;
    private final Map<Integer, String> rows = new HashMap<>();
    private final boolean moves;
    private int version;

    /** With {@code moves} a key may change its partition, and a delete has only its key. */
    RandomChanges(long seed, boolean moves) {
        this.random = new Random(seed);
        this.moves = moves;
    }

    List<RowData> next(int count) {
        List<RowData> changes = new ArrayList<>();
        while (changes.size() < count) {
            int key = random.nextInt(40);
            String partition = "p" + (moves ? random.nextInt(3) : key % 3);
            if (random.nextInt(4) == 0) {
                rows.remove(key);
                changes.add(GenericRowData.ofKind(
                        RowKind.DELETE, moves ? null : StringData.fromString(partition), key, null, null));
                continue;
            }
            String row = partition + "," + key + "," + version++;
            String old = rows.put(key, row);
            if (old != null && random.nextBoolean()) {
                changes.add(Rows.row("-U," + old));
            }
            changes.add(Rows.row((old == null ? "+I," : "+U,") + row));
        }
        return changes;
    }

    String[] rows() {
        return rows.values().toArray(String[]::new);
    }
}

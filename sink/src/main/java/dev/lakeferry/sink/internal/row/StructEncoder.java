package dev.lakeferry.sink.internal.row;

import dev.lakeferry.common.Names;
import dev.lakeferry.common.Refusal;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryRowWriter;
import org.apache.paimon.types.DataField;

/** Encodes the fields of a row, or of a struct inside one, into a buffer that it reuses. */
final class StructEncoder {
    /** The commonest columns are copied with no boxing and no virtual call. */
    private enum Copy {
        INT,
        LONG,
        DOUBLE,
        BOOLEAN,
        TEXT,
        OTHER
    }

    private record Field(String path, int source, Copy copy, RowData.FieldGetter getter, ValueWriter writer) {}

    private final Field[] fields;
    private final boolean[] notNull;
    private final BinaryRow row;
    private final BinaryRowWriter out;

    StructEncoder(String prefix, RowType from, org.apache.paimon.types.RowType to, ValueWriters writers) {
        int[] sources = match(prefix, from.getFieldNames(), to.getFieldNames());
        this.fields = new Field[sources.length];
        this.notNull = new boolean[sources.length];
        for (int i = 0; i < sources.length; i++) {
            DataField target = to.getFields().get(i);
            LogicalType type = from.getTypeAt(sources[i]);
            String path = prefix + target.name();
            ValueWriter writer = writers.of(path, type, target.type());
            fields[i] = new Field(
                    path, sources[i], copy(type, target), RowData.createFieldGetter(type, sources[i]), writer);
            notNull[i] = !target.type().isNullable();
        }
        this.row = new BinaryRow(sources.length);
        this.out = new BinaryRowWriter(row, 64);
    }

    /** For each field, its position in the input. */
    int[] sources() {
        return Stream.of(fields).mapToInt(Field::source).toArray();
    }

    BinaryRow encode(RowData in) {
        return encode(in, notNull);
    }

    BinaryRow encode(RowData in, boolean[] required) {
        if (in.getArity() != fields.length) {
            throw new Refusal(
                    "Cannot write a row of %s fields where its type has %s. Give the stream its true row type."
                            .formatted(in.getArity(), fields.length));
        }
        out.reset();
        for (int i = 0; i < fields.length; i++) {
            Field field = fields[i];
            if (in.isNullAt(field.source)) {
                if (required[i]) {
                    throw RowEncoder.nullIn(field.path);
                }
                out.setNullAt(i);
                continue;
            }
            switch (field.copy) {
                case INT -> out.writeInt(i, in.getInt(field.source));
                case LONG -> out.writeLong(i, in.getLong(field.source));
                case DOUBLE -> out.writeDouble(i, in.getDouble(field.source));
                case BOOLEAN -> out.writeBoolean(i, in.getBoolean(field.source));
                case TEXT -> ValueWriters.writeString(out, i, in.getString(field.source));
                case OTHER -> field.writer.write(out, i, field.getter.getFieldOrNull(in));
            }
        }
        out.complete();
        return row;
    }

    private static Copy copy(LogicalType from, DataField to) {
        if (!from.getTypeRoot().name().equals(to.type().getTypeRoot().name())) {
            return Copy.OTHER;
        }
        return switch (from.getTypeRoot()) {
            case INTEGER, DATE -> Copy.INT;
            case BIGINT -> Copy.LONG;
            case DOUBLE -> Copy.DOUBLE;
            case BOOLEAN -> Copy.BOOLEAN;
            case VARCHAR -> Copy.TEXT;
            default -> Copy.OTHER;
        };
    }

    /** For each of the table's fields, the position of the input field that feeds it. */
    private static int[] match(String prefix, List<String> input, List<String> table) {
        boolean unnamed = !table.containsAll(input)
                && IntStream.range(0, input.size()).allMatch(i -> input.get(i).equals("f" + i));
        int[] sources = IntStream.generate(() -> -1).limit(table.size()).toArray();
        for (int i = 0; i < input.size(); i++) {
            String name = input.get(i);
            int target = unnamed ? i : find(name, table);
            if (target < 0 || target >= table.size()) {
                throw new IllegalArgumentException(
                        "Cannot write column '%s%s': the table has no such column.%s Rename it, or leave it out."
                                .formatted(prefix, name, unnamed ? "" : Names.hint(name, table)));
            }
            if (sources[target] >= 0) {
                throw new IllegalArgumentException("Cannot write both '%s' and '%s' to column '%s%s'. Leave one out."
                        .formatted(input.get(sources[target]), name, prefix, table.get(target)));
            }
            sources[target] = i;
        }
        for (int i = 0; i < sources.length; i++) {
            if (sources[i] < 0) {
                throw new IllegalArgumentException(
                        "Cannot write column '%s%s': the input has no such column. Add it to the input, as null if need be."
                                .formatted(prefix, table.get(i)));
            }
        }
        return sources;
    }

    private static int find(String name, List<String> names) {
        List<String> alike = names.stream().filter(name::equalsIgnoreCase).toList();
        return names.indexOf(alike.size() == 1 ? alike.get(0) : name);
    }
}

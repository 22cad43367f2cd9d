package dev.lakeferry.source.internal.format;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.parquet.ParquetValueReaders;
import org.apache.iceberg.parquet.ParquetVariantVisitor;
import org.apache.iceberg.parquet.VariantReaderBuilder;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/**
 * Builds the record reader of one Parquet file for {@link RecordColumns}, out of Iceberg's value readers. Iceberg's own
 * builder misreads unsigned numbers and the lists of older writers.
 */
final class ParquetRecords {
    private final MessageType file;
    private final FieldBinding binding;
    private final List<ColumnDescriptor> leaves = new ArrayList<>();
    private final ParquetValueReader<Record> reader;

    /** A field of the file, and the levels that its values have where it is present. */
    private record StoredField(Type stored, List<String> path, int definition, int repetition) {
        StoredField child(int index) {
            Type child = stored.asGroupType().getType(index);
            return new StoredField(
                    child,
                    Stream.concat(path.stream(), Stream.of(child.getName())).toList(),
                    definition + (child.isRepetition(Type.Repetition.REQUIRED) ? 0 : 1),
                    repetition + (ParquetNesting.isRepeated(child) ? 1 : 0));
        }
    }

    /** {@code file} has field ids, and {@code read} is the binding's read schema. */
    ParquetRecords(MessageType file, StructType read, FieldBinding binding) {
        this.file = file;
        this.binding = binding;
        this.reader = struct(new StoredField(file, List.of(), 0, 0), read);
    }

    ParquetValueReader<Record> reader() {
        return reader;
    }

    /** The file's columns that the reader needs the pages of. */
    List<ColumnDescriptor> leaves() {
        return leaves;
    }

    private ParquetValueReader<?> field(StoredField node, NestedField field) {
        if (!ParquetNesting.isRepeated(node.stored())) {
            return ParquetValueReaders.option(node.stored(), node.definition() - 1, value(node, field));
        } else if (field.type() instanceof Types.ListType list) {
            return list(node, value(node, list.fields().get(0)));
        }
        throw binding.storedAs(field, "a list");
    }

    /** Reads a value that is present. */
    private ParquetValueReader<?> value(StoredField node, NestedField field) {
        Type stored = node.stored();
        if (stored.isPrimitive()) {
            ParquetValueReader<?> leaf =
                    field.type().isPrimitiveType() ? ParquetLeaves.reader(take(node), field.type()) : null;
            if (leaf != null) {
                return leaf;
            }
        } else if (ParquetNesting.isList(stored)) {
            if (field.type() instanceof Types.ListType list) {
                return list(node.child(0), element(node, list.fields().get(0)));
            }
        } else if (ParquetNesting.isMap(stored)) {
            if (field.type() instanceof Types.MapType map) {
                StoredField entries = node.child(0);
                return new ParquetValueReaders.MapReader<>(
                        entries.definition() - 1,
                        entries.repetition() - 1,
                        field(entries.child(0), map.fields().get(0)),
                        field(entries.child(1), map.fields().get(1)));
            }
        } else if (field.type().isVariantType()) {
            takeAll(node);
            return ParquetVariantVisitor.visit(stored.asGroupType(), new VariantReaderBuilder(file, node.path()));
        } else if (field.type() instanceof StructType struct && stored.getLogicalTypeAnnotation() == null) {
            return struct(node, struct);
        }
        throw binding.storedAs(field, "'" + stored.toString().strip().replaceAll("\\s+", " ") + "'");
    }

    private ParquetValueReader<?> element(StoredField list, NestedField element) {
        StoredField repeated = list.child(0);
        // A group of one field may be a struct or a wrapper. Only the table can tell, if the writer broke the rules.
        boolean mustBeWrapper = element.type().isPrimitiveType()
                && repeated.stored() instanceof GroupType group
                && group.getFieldCount() == 1;
        return ParquetNesting.hasTwoLevels(list.stored().asGroupType()) && !mustBeWrapper
                ? value(repeated, element)
                : field(repeated.child(0), element);
    }

    private static ParquetValueReader<?> list(StoredField repeated, ParquetValueReader<?> elements) {
        return new ParquetValueReaders.ListReader<>(repeated.definition() - 1, repeated.repetition() - 1, elements);
    }

    private ParquetValueReader<Record> struct(StoredField node, StructType struct) {
        List<Type> stored = node.stored().asGroupType().getFields();
        List<ParquetValueReader<?>> readers = new ArrayList<>();
        int leavesBefore = leaves.size();
        for (NestedField field : struct.fields()) {
            int index = stored.size() - 1;
            while (index >= 0 && !hasId(stored.get(index), field.fieldId())) {
                index--;
            }
            readers.add(
                    index >= 0 && binding.isStored(field)
                            ? field(node.child(index), field)
                            : ParquetValueReaders.nulls());
        }
        if (leaves.size() > leavesBefore) {
            return ParquetValueReaders.recordReader(readers, struct);
        }
        // No stored field is read, so any leaf below must tell whether the struct is null.
        StoredField leaf = node;
        while (!leaf.stored().isPrimitive()) {
            leaf = leaf.child(0);
        }
        readers.add(ParquetLeaves.skipping(take(leaf), node.repetition()));
        List<NestedField> fields = new ArrayList<>(struct.fields());
        fields.add(NestedField.optional(-1, "", Types.IntegerType.get()));
        return ParquetValueReaders.recordReader(readers, StructType.of(fields));
    }

    private static boolean hasId(Type stored, int id) {
        return stored.getId() != null && stored.getId().intValue() == id;
    }

    private ColumnDescriptor take(StoredField leaf) {
        ColumnDescriptor column = file.getColumnDescription(leaf.path().toArray(String[]::new));
        leaves.add(column);
        return column;
    }

    private void takeAll(StoredField node) {
        if (node.stored() instanceof GroupType group) {
            for (int i = 0; i < group.getFieldCount(); i++) {
                takeAll(node.child(i));
            }
        } else {
            take(node);
        }
    }
}

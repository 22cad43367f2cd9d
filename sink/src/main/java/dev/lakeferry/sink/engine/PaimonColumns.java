package dev.lakeferry.sink.engine;

import dev.lakeferry.sink.internal.row.PaimonTypes;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.MultisetType;
import org.apache.paimon.types.RowType;

/**
 * Gives new columns their Paimon types, and knows the names under which Paimon cannot store, read back or filter a
 * column. The sink and sync ask it before they make one.
 */
@Internal
public final class PaimonColumns {
    private static final String LOST_IN_ORC =
            "Paimon's ORC reader loses the values of a column with a backtick in its name";

    /** Where in a table a name stands. */
    @Internal
    public enum Kind {
        /** At the top level, and not a partition column. */
        COLUMN,
        /** A partition column, which is filtered by the manifests and not inside the files. */
        PARTITION,
        /** Inside a struct, at any depth. */
        NESTED
    }

    private PaimonColumns() {}

    /** The Paimon type that holds every value of a Flink row type. */
    public static RowType rowType(org.apache.flink.table.types.logical.RowType type) {
        return PaimonTypes.rowType(type);
    }

    /** The same for one column, whose name serves only in errors. */
    public static DataType dataType(String column, LogicalType type) {
        return PaimonTypes.dataType(column, type);
    }

    /**
     * Why a table with these options must not have the name.
     *
     * @return a clause with no capital and no full stop, such as "Paimon reserves that name"
     */
    public static Optional<String> problem(String name, Kind kind, Map<String, String> options) {
        Set<String> formats = formats(CoreOptions.fromMap(options));
        if (kind != Kind.NESTED && SpecialFields.isSystemField(name)) {
            return Optional.of(
                    SpecialFields.isKeyField(name)
                            ? "Paimon reserves names that begin with " + SpecialFields.KEY_FIELD_PREFIX
                            : "Paimon reserves that name");
        }
        if (formats.contains("parquet") && kind == Kind.COLUMN && name.contains(".")) {
            return Optional.of(
                    "Paimon's Parquet filters find no row in a column with a dot in its name, unlike those of file.format=orc");
        }
        if (formats.contains("orc") && kind != Kind.PARTITION && name.contains("`")) {
            return Optional.of(LOST_IN_ORC);
        }
        if (formats.contains("avro") && !name.matches("[\\p{L}_][\\p{L}\\p{Nd}_]*")) {
            return Optional.of("a name in Avro has only letters, digits and underscores, and no digit first");
        }
        return Optional.empty();
    }

    /** Refuses to make a table with such a name, with the remedy for a Flink job. */
    public static void check(String table, Schema schema) {
        for (DataField column : schema.fields()) {
            Kind kind = schema.partitionKeys().contains(column.name()) ? Kind.PARTITION : Kind.COLUMN;
            problem(column.name(), kind, schema.options())
                    .or(() -> nestedNames(column.type())
                            .flatMap(name -> problem(name, Kind.NESTED, schema.options()).stream()
                                    .map(reason -> "it has a field '%s', and %s".formatted(name, reason)))
                            .findFirst())
                    .ifPresent(reason -> {
                        throw new IllegalArgumentException(
                                "Cannot create %s with column '%s': %s. Rename it in the stream's row type."
                                        .formatted(table, column.name(), reason));
                    });
        }
    }

    /** Refuses an existing table only if its rows would read wrong. With any other such name it is still of use. */
    public static void requireReadable(String table, Schema schema) {
        for (DataField column : schema.fields()) {
            if (!schema.partitionKeys().contains(column.name())
                    && Stream.concat(Stream.of(column.name()), nestedNames(column.type()))
                            .flatMap(name -> problem(name, Kind.NESTED, schema.options()).stream())
                            .anyMatch(LOST_IN_ORC::equals)) {
                throw new IllegalArgumentException("Cannot write column '%s' of %s: %s. Rename it in the table."
                        .formatted(column.name(), table, LOST_IN_ORC));
            }
        }
    }

    private static Stream<String> nestedNames(DataType type) {
        if (type instanceof RowType struct) {
            return struct.getFields().stream()
                    .flatMap(field -> Stream.concat(Stream.of(field.name()), nestedNames(field.type())));
        }
        if (type instanceof MapType map) {
            return Stream.concat(nestedNames(map.getKeyType()), nestedNames(map.getValueType()));
        }
        if (type instanceof MultisetType multiset) {
            return nestedNames(multiset.getElementType());
        }
        return type instanceof ArrayType array ? nestedNames(array.getElementType()) : Stream.empty();
    }

    private static Set<String> formats(CoreOptions options) {
        Set<String> formats = new HashSet<>(List.of(options.fileFormatString()));
        options.fileFormatPerLevel().values().forEach(format -> formats.add(format.toLowerCase(Locale.ROOT)));
        return formats;
    }
}

package dev.lakeferry.sync.internal.verify;

import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.variant.Variant;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** Writes rows as text that is equal exactly for equal values, and that a person can read. */
final class RowText {
    private interface Printer {
        void print(Object value, StringBuilder out);
    }

    private final Printer printer;
    private final StringBuilder buffer = new StringBuilder();

    /** For the named columns of rows of this type. */
    RowText(RowType type, List<String> columns) {
        printer = struct(type, columns);
    }

    String of(InternalRow row) {
        buffer.setLength(0);
        printer.print(row, buffer);
        return buffer.toString();
    }

    private static Printer struct(RowType type, List<String> names) {
        List<InternalRow.FieldGetter> getters = new ArrayList<>();
        List<Printer> printers = new ArrayList<>();
        for (String name : names) {
            int index = type.getFieldIndex(name);
            getters.add(InternalRow.createFieldGetter(type.getTypeAt(index).nullable(), index));
            printers.add(of(type.getTypeAt(index)));
        }
        return (row, out) -> {
            out.append('(');
            for (int i = 0; i < names.size(); i++) {
                out.append(i == 0 ? "" : ", ").append(names.get(i)).append('=');
                print(printers.get(i), getters.get(i).getFieldOrNull((InternalRow) row), out);
            }
            out.append(')');
        };
    }

    private static Printer of(DataType type) {
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> (value, out) -> quote(value.toString(), out);
            case BINARY, VARBINARY -> (value, out) -> HexFormat.of().formatHex(out.append("0x"), (byte[]) value);
            case DATE -> (value, out) -> out.append(LocalDate.ofEpochDay((Integer) value));
            case TIME_WITHOUT_TIME_ZONE ->
                (value, out) -> out.append(LocalTime.ofNanoOfDay((Integer) value * 1_000_000L));
            // Its bytes, since a variant's JSON does not tell all types apart.
            case VARIANT ->
                (value, out) -> HexFormat.of()
                        .formatHex(
                                HexFormat.of()
                                        .formatHex(out.append("variant "), ((Variant) value).metadata())
                                        .append(' '),
                                ((Variant) value).value());
            case ROW -> struct((RowType) type, ((RowType) type).getFieldNames());
            case ARRAY -> {
                Function<InternalArray, List<String>> elements = elements(((ArrayType) type).getElementType());
                yield (value, out) -> out.append(elements.apply((InternalArray) value));
            }
            case MAP -> map((MapType) type);
            default -> (value, out) -> out.append(value);
        };
    }

    private static Printer map(MapType type) {
        Function<InternalArray, List<String>> keys = elements(type.getKeyType());
        Function<InternalArray, List<String>> values = elements(type.getValueType());
        return (map, out) -> {
            Iterator<String> value =
                    values.apply(((InternalMap) map).valueArray()).iterator();
            out.append(keys.apply(((InternalMap) map).keyArray()).stream()
                    .map(key -> key + "=" + value.next())
                    .sorted()
                    .collect(Collectors.joining(", ", "{", "}")));
        };
    }

    private static Function<InternalArray, List<String>> elements(DataType type) {
        InternalArray.ElementGetter getter = InternalArray.createElementGetter(type.nullable());
        Printer printer = of(type);
        return array -> IntStream.range(0, array.size())
                .mapToObj(i -> print(printer, getter.getElementOrNull(array, i), new StringBuilder())
                        .toString())
                .toList();
    }

    private static StringBuilder print(Printer printer, @Nullable Object value, StringBuilder out) {
        if (value == null) {
            return out.append("null");
        }
        printer.print(value, out);
        return out;
    }

    /** Control characters are spelled out, so a value cannot steer the terminal that shows it. */
    private static void quote(String text, StringBuilder out) {
        out.append('\'');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '\'' || c == '\\' || Character.isISOControl(c)) {
                out.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
            } else {
                out.append(c);
            }
        }
        out.append('\'');
    }
}

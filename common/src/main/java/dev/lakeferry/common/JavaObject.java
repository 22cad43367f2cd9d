package dev.lakeferry.common;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A Java-serialised object as plain data. A field holds null, a boxed primitive, a {@code String} (for an enum, the
 * constant's name), a {@code byte[]}, a {@code List} for any other array, or another {@code JavaObject}.
 */
@Internal
public final class JavaObject {
    private final String className;
    private final Map<String, @Nullable Object> fields = new HashMap<>();

    JavaObject(String className) {
        this.className = className;
    }

    void put(String field, @Nullable Object value) {
        fields.put(field, value);
    }

    public String className() {
        return className;
    }

    public boolean has(String field) {
        return fields.containsKey(field);
    }

    /** The field's value; null also if the release that wrote the object had no such field. */
    public <T> @Nullable T find(String field, Class<T> type) throws IOException {
        Object value = fields.get(field);
        if (value != null && !type.isInstance(value)) {
            throw unexpected(field);
        }
        return type.cast(value);
    }

    public <T> T get(String field, Class<T> type) throws IOException {
        T value = find(field, type);
        if (value == null) {
            throw unexpected(field);
        }
        return value;
    }

    /** The elements of an array field; none if it is null. */
    public <T> List<T> elements(String field, Class<T> type) throws IOException {
        List<?> values = find(field, List.class);
        if (values == null) {
            return List.of();
        }
        if (!values.stream().allMatch(type::isInstance)) {
            throw unexpected(field);
        }
        return values.stream().map(type::cast).toList();
    }

    private IOException unexpected(String field) {
        return new IOException("A serialised %s has no usable field '%s'.".formatted(className, field));
    }
}

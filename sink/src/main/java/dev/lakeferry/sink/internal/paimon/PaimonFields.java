package dev.lakeferry.sink.internal.paimon;

import dev.lakeferry.common.Refusal;
import java.lang.reflect.Field;
import org.apache.flink.annotation.Internal;

/** Reaches the few private fields of Paimon that the sink needs. Each use has a test that fails if the field moves. */
@Internal
public final class PaimonFields {
    private PaimonFields() {}

    public static Object get(Class<?> owner, String name, Object instance) {
        try {
            return field(owner, name).get(instance);
        } catch (ReflectiveOperationException e) {
            throw otherPaimon(e);
        }
    }

    public static void set(Class<?> owner, String name, Object instance, Object value) {
        try {
            field(owner, name).set(instance, value);
        } catch (ReflectiveOperationException e) {
            throw otherPaimon(e);
        }
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static Refusal otherPaimon(ReflectiveOperationException cause) {
        return new Refusal(
                "Cannot write with the Paimon on the classpath. Use the version that lakeferry-sink depends on.",
                cause);
    }
}

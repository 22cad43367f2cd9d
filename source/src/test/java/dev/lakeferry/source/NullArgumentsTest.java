package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class NullArgumentsTest {
    private static final IcebergTable TABLE = IcebergTable.at("/nowhere");
    private static final Map<Class<?>, Object> VALUES = Map.of(
            String.class,
            "branch",
            Map.class,
            Map.of(),
            MapFunction.class,
            (MapFunction<Object, Object>) row -> row,
            TypeInformation.class,
            Types.STRING);

    /** Each parameter that can be null, of each public method that users call. */
    static Stream<Object[]> parameters() {
        return Stream.of(
                        IcebergSource.class,
                        IcebergSourceBuilder.class,
                        IcebergTable.class,
                        TableVersion.class,
                        IcebergKryo.class)
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .filter(method -> Modifier.isPublic(method.getModifiers()))
                .filter(method -> Modifier.isStatic(method.getModifiers())
                        || method.getDeclaringClass() == IcebergSourceBuilder.class)
                .flatMap(method -> IntStream.range(0, method.getParameterCount())
                        .filter(index -> !method.getParameterTypes()[index].isPrimitive())
                        .mapToObj(index -> new Object[] {method, index}));
    }

    @ParameterizedTest
    @MethodSource("parameters")
    void nullIsRefusedByTheCallThatGetsIt(Method method, int index) {
        Object[] arguments =
                Stream.of(method.getParameterTypes()).map(VALUES::get).toArray();
        arguments[index] = null;

        assertThatThrownBy(() -> method.invoke(IcebergSource.forTable(TABLE), arguments))
                .cause()
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("Cannot take null as ")
                .hasMessageContaining(method.getName());
    }

    @Test
    void nullInsideAnArgumentIsRefusedToo() {
        assertThatThrownBy(() -> IcebergSource.forTable(TABLE).select("id", null))
                .hasMessageContaining("null as a column of select");
        assertThatThrownBy(() -> IcebergTable.inCatalog(Collections.singletonMap("token", null), "shop.orders"))
                .hasMessageContaining("null as the value of 'token'");
        assertThatThrownBy(() -> IcebergSource.forTable(TABLE).options(Collections.singletonMap(null, "1")))
                .hasMessageContaining("null as a key");
    }
}

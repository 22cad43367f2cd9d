package dev.lakeferry.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.IcebergTable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;

/** A Java snippet of the manual, compiled as a subclass of this. The members are the names that snippets take as given. */
abstract class Snippet {
    private static final AtomicInteger COMPILED = new AtomicInteger();
    private static final String CLASS = """
            package dev.lakeferry.it.docs;

            import dev.lakeferry.sink.*;
            import dev.lakeferry.source.*;
            import dev.lakeferry.sync.*;
            import java.time.*;
            import java.util.*;
            import org.apache.flink.api.common.eventtime.*;
            import org.apache.flink.streaming.api.datastream.*;
            import org.apache.flink.table.data.*;
            import org.apache.flink.table.api.DataTypes;
            import org.apache.flink.table.data.conversion.RowRowConverter;
            import org.apache.flink.table.runtime.typeutils.ExternalTypeInfo;
            import org.apache.flink.table.types.DataType;
            import org.apache.flink.types.Row;
            import org.apache.iceberg.expressions.Expressions;

            final class %s extends Snippet {
                Object run() throws Exception {
            %s
                }
            }
            """;

    StreamExecutionEnvironment env;
    String from;
    String to;
    IcebergTable table;
    DataStream<RowData> rows;

    /** Returns the value of the last statement. */
    abstract Object run() throws Exception;

    static Snippet compile(String code, Path folder) throws IOException, ReflectiveOperationException {
        String name = "Snippet" + COMPILED.incrementAndGet();
        Path classes = Files.createDirectories(folder.resolve(name));
        Path file = Files.writeString(folder.resolve(name + ".java"), CLASS.formatted(name, returningTheLast(code)));
        var messages = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, messages, messages, "-proc:none", "-encoding", "UTF-8", "-d", "" + classes, "" + file);
        assertThat(status).as(messages.toString(StandardCharsets.UTF_8)).isZero();
        // In the test's own class loader, where Flink's tasks find them too.
        try (Stream<Path> compiled = Files.walk(classes)) {
            for (Path each : compiled.filter(Files::isRegularFile).toList()) {
                MethodHandles.lookup().defineClass(Files.readAllBytes(each));
            }
        }
        return Class.forName(Snippet.class.getPackageName() + "." + name)
                .asSubclass(Snippet.class)
                .getDeclaredConstructor()
                .newInstance();
    }

    /** The last statement starts on the last line that starts with a letter. */
    private static String returningTheLast(String code) {
        List<String> lines = new ArrayList<>(code.lines().toList());
        int last = lines.size() - 1;
        while (!lines.get(last).matches("\\p{Alpha}.*")) {
            last--;
        }
        lines.set(last, "return " + lines.get(last).replaceFirst("^[\\w<>]+ \\w+ =", ""));
        return String.join("\n", lines);
    }

    /** A user's operator with keyed state, which passes rows on. */
    static final class Count extends KeyedProcessFunction<Long, RowData, RowData> {
        private transient ValueState<Long> count;

        @Override
        public void open(OpenContext context) {
            count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
        }

        @Override
        public void processElement(RowData row, Context context, Collector<RowData> out) throws IOException {
            count.update(count.value() == null ? 1 : count.value() + 1);
            out.collect(row);
        }
    }
}

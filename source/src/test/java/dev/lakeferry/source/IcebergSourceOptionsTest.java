package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.spec.SnapshotRange;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.testing.TestTable;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.description.HtmlFormatter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IcebergSourceOptionsTest {
    @TempDir
    Path folder;

    @Test
    void theDocsListEachOptionWithItsDefaultAndNoOther() throws Exception {
        Map<String, String> declared = new HashMap<>();
        for (ConfigOption<?> option : options()) {
            declared.put(option.key(), defaultOf(option));
        }
        String docs = Files.readString(Path.of(System.getProperty("lakeferry.root"), "docs", "source.md"));
        String section = docs.split("(?m)^## Options$", 2)[1].split("(?m)^## ", 2)[0];

        assertThat(Pattern.compile("(?m)^\\| `([^`]+)` \\|([^|]*)\\|")
                        .matcher(section)
                        .results()
                        .collect(Collectors.toMap(
                                row -> row.group(1),
                                row -> row.group(2).replace("`", "").strip())))
                .isNotEmpty()
                .isEqualTo(declared);
    }

    @Test
    void eachOptionIsDescribed() throws Exception {
        assertThat(options())
                .allSatisfy(option -> assertThat(new HtmlFormatter().format(option.description()))
                        .isNotBlank());
    }

    @Test
    void typedValuesReachTheRead() {
        TestTable orders = TestTable.orders(folder);
        long first = orders.append(0, 5);

        SourceSpec spec = IcebergSource.forTable(orders.address())
                .option(IcebergSourceOptions.MONITOR_INTERVAL, Duration.ofMillis(1500))
                .option(IcebergSourceOptions.SPLIT_SIZE, new MemorySize(1025))
                .option(
                        IcebergSourceOptions.STARTING_STRATEGY,
                        IcebergSourceOptions.StartingStrategy.INCREMENTAL_FROM_SNAPSHOT_ID)
                .option(IcebergSourceOptions.START_SNAPSHOT_ID, first)
                .settings()
                .resolve(orders.address().address());

        assertThat(spec.interval()).isEqualTo(Duration.ofMillis(1500));
        assertThat(spec.splitSettings().splitSize()).isEqualTo(1025);
        assertThat(spec.range().start()).isEqualTo(new SnapshotRange.Id(first));
    }

    @Test
    void aTypedValueIsCheckedLikeText() {
        IcebergSourceBuilder builder = IcebergSource.forTable(IcebergTable.at(folder.toString()));

        assertThatThrownBy(() -> builder.option(IcebergSourceOptions.SPLIT_LOOKBACK, 0))
                .hasMessage("Cannot set option 'split-lookback' to '0'. Give at least 1.");
        assertThatThrownBy(() -> builder.option(IcebergSourceOptions.TAG, null))
                .hasMessageContaining("null as the value of option 'tag'");
        assertThatThrownBy(() -> builder.option(CoreOptions.DEFAULT_PARALLELISM, 2))
                .hasMessageContaining("unknown option 'parallelism.default'");
    }

    private static <T> String defaultOf(ConfigOption<T> option) {
        return option.hasDefaultValue()
                ? new Configuration().set(option, option.defaultValue()).toMap().get(option.key())
                : "";
    }

    private static List<ConfigOption<?>> options() throws IllegalAccessException {
        List<ConfigOption<?>> options = new ArrayList<>();
        for (Field field : IcebergSourceOptions.class.getFields()) {
            options.add((ConfigOption<?>) field.get(null));
        }
        return options;
    }
}

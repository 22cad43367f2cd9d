package dev.lakeferry.sync.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.common.Refusal;
import dev.lakeferry.sink.PaimonTable;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.engine.BucketWriters;
import dev.lakeferry.sink.engine.WriteMode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds Paimon's table options against one rule: a plain read gives the rows that were written, or sync refuses. */
class ExactOptionsTest {
    private static final String VECTORS = "primary-key=k bucket=1 deletion-vectors.enabled=true ";

    @TempDir
    Path folder;

    /** A new version of Paimon brings its new switches under this test by itself. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {VECTORS, "primary-key=k bucket=1", "bucket=-1"})
    void everySwitchIsExactOrRefused(String kind) {
        Map<String, Object> wrong = new HashMap<>();
        int tried = 0;
        for (String option : switches().toList()) {
            PaimonTable table =
                    PaimonTable.at(folder.resolve("t" + option.hashCode()).toString());
            try {
                Schema schema = schema(kind + " " + option);
                ExactOptions.check(table.access().table(), schema.options());
                table.access().create(schema);
            } catch (IOException | IllegalArgumentException | Refusal e) {
                continue;
            }
            tried++;
            try {
                assertExact(table);
            } catch (Exception | AssertionError e) {
                wrong.put(option, e);
            }
        }

        assertThat(wrong).isEmpty();
        assertThat(tried).isGreaterThan(100);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                VECTORS + "lookup-compact=gentle lookup-compact.max-interval=100",
                VECTORS + "num-levels=2",
                VECTORS + "num-sorted-run.compaction-trigger=1",
                "primary-key=k bucket=1 fields.v.default-value=7",
                "bucket=-1 fields.v.default-value=7"
            })
    void rowsShowAfterEachCommit(String options) throws Exception {
        PaimonTable table = PaimonTables.create(folder.resolve("t"), schema(options));
        ExactOptions.check(table.access().table(), PaimonTables.options(options));

        assertExact(table);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scan.snapshot-id=1",
                "scan.tag-name=old",
                "scan.version=1",
                "scan.timestamp-millis=1",
                "scan.file-creation-time-millis=9999999999999",
                "scan.mode=compacted-full",
                "scan.bucket=0",
                "scan.fallback-branch=b",
                "incremental-between=1,2"
            })
    void anOptionThatDivertsReadersIsRefusedByName(String option) {
        PaimonTable table = PaimonTable.at(folder.resolve("t").toString());

        assertThatThrownBy(() -> ExactOptions.check(table.access().table(), PaimonTables.options(option)))
                .isInstanceOf(Refusal.class)
                .hasMessageContainingAll(table.toString(), option, "Remove the option");
    }

    /** Each value, other than the default, of each option that is a boolean or an enum. */
    private static Stream<String> switches() {
        return CoreOptions.getOptions().stream()
                .flatMap(option -> values(option).map(value -> option.key() + "=" + value));
    }

    private static Stream<?> values(ConfigOption<?> option) {
        Object usual = option.defaultValue();
        if (usual instanceof Enum<?> constant) {
            return Stream.of(constant.getDeclaringClass().getEnumConstants()).filter(value -> !value.equals(usual));
        }
        return usual instanceof Boolean on ? Stream.of(!on) : Stream.empty();
    }

    private static Schema schema(String options) {
        return Schema.newBuilder()
                .column("k", DataTypes.INT())
                .column("v", DataTypes.INT())
                .options(PaimonTables.options(options))
                .build();
    }

    private void assertExact(PaimonTable target) throws Exception {
        FileStoreTable table = PaimonTables.load(target);
        boolean keyed = !table.primaryKeys().isEmpty();
        try (var writers = new BucketWriters(table, "test", WriteMode.MERGE, new String[] {folder.toString()});
                var commit = table.newCommit("test")) {
            writers.write(GenericRow.of(1, 1), 0);
            writers.write(GenericRow.of(2, 2), 0);
            commit.commit(1, writers.prepareCommit(1));
            writers.write(GenericRow.of(1, null), 0);
            writers.write(GenericRow.ofKind(keyed ? RowKind.DELETE : RowKind.INSERT, 2, 2), 0);
            commit.commit(2, writers.prepareCommit(2));
        }
        assertThat(PaimonTables.rows(target).stream().map(List::toString).sorted())
                .isEqualTo(keyed ? List.of("[1, null]") : List.of("[1, 1]", "[1, null]", "[2, 2]", "[2, 2]"));
    }
}

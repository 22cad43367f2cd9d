package dev.lakeferry.sink.engine;

import static dev.lakeferry.sink.engine.RandomValues.FLAT;
import static dev.lakeferry.sink.engine.RandomValues.NESTED;
import static dev.lakeferry.sink.engine.RandomValues.pick;
import static dev.lakeferry.sink.engine.Twins.described;
import static dev.lakeferry.sink.engine.Twins.sorted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.sink.PaimonTables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds our sort buffer and Parquet encoder against Paimon's own, on twin tables that get the same rows. */
class FastPathsTest {
    private static final int SEEDS = Integer.getInteger("seeds", 2 * FLAT.size());
    private static final List<String> KEYED = List.of(
            "",
            "changelog-producer=input",
            "sequence.field=order",
            "sequence.field=order sequence.field.sort-order=descending changelog-producer=input",
            "merge-engine=partial-update ignore-delete=true",
            "merge-engine=aggregation fields.order.aggregate-function=sum ignore-delete=true",
            "merge-engine=first-row ignore-delete=true",
            "data-file.thin-mode=true",
            "file.format=avro file.compression=zstd",
            "deletion-vectors.enabled=true",
            "changelog-producer=lookup");

    @TempDir
    Path folder;

    static IntStream seeds() {
        return IntStream.range(0, SEEDS);
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("seeds")
    void appendedFilesAreThoseOfPaimonsEncoder(int seed) throws Exception {
        var random = new Random(seed);
        var twins = new Twins(folder, random, columns(random, seed, Schema.newBuilder()), "");
        twins.commit(1 + random.nextInt(3_000));

        assertThat(PaimonTables.rows(twins.fast)).isEqualTo(PaimonTables.rows(twins.plain));
        assertThat(described(twins.fast)).isEqualTo(described(twins.plain));
        PageChecks.check(twins.fast, twins.plain, random);
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("seeds")
    void keyedFilesAreThoseOfPaimonsSortBuffer(int seed) throws Exception {
        var random = new Random(-seed);
        Schema.Builder schema = Schema.newBuilder().column("k0", FLAT.get(seed % FLAT.size()));
        List<String> keys = new ArrayList<>(List.of("k0"));
        while (random.nextInt(3) == 0) {
            keys.add("k" + keys.size());
            schema.column(keys.get(keys.size() - 1), pick(random, FLAT));
        }
        schema.column("order", DataTypes.INT()).primaryKey(keys);
        String kind = KEYED.get(seed % KEYED.size());
        var twins = new Twins(
                folder,
                random,
                columns(random, seed, schema),
                "bucket=%s spill-compression=%s %s"
                        .formatted(1 + random.nextInt(3), pick(random, List.of("lz4", "zstd")), kind));
        twins.commit(1 + random.nextInt(6_000));
        assertThat(PaimonTables.rows(twins.fast)).containsExactlyInAnyOrderElementsOf(PaimonTables.rows(twins.plain));
        assertThat(described(twins.fast)).isEqualTo(described(twins.plain));

        twins.commit(500);
        twins.updateAndCompactByPaimon(200);
        assertThat(sorted(PaimonTables.rows(twins.fast))).isEqualTo(sorted(PaimonTables.rows(twins.plain)));
        assertThat(sorted(PaimonTables.changelog(twins.fast))).isEqualTo(sorted(PaimonTables.changelog(twins.plain)));
        assertThat(described(twins.fast)).isEqualTo(described(twins.plain));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "write-buffer-spillable=false",
                "local-sort.max-num-file-handles=2",
                "write-buffer-spill.max-disk-size=1kb"
            })
    void aBucketThatMayNotSpillWritesFilesInstead(String limit) throws Exception {
        var random = new Random(1);
        var twins = new Twins(folder, random, longs().primaryKey("k"), "bucket=2 write-only=true " + limit);
        for (int column = 0; column < 2; column++) {
            twins.columns.set(column, () -> (long) random.nextInt(20_000));
        }
        twins.commit(40_000);

        assertThat(described(twins.fast)).hasSizeGreaterThan(4);
        assertThat(sorted(PaimonTables.rows(twins.fast))).isEqualTo(sorted(PaimonTables.rows(twins.plain)));
    }

    private static Schema.Builder longs() {
        return Schema.newBuilder().column("k", DataTypes.BIGINT()).column("v", DataTypes.BIGINT());
    }

    private static Schema.Builder columns(Random random, int seed, Schema.Builder schema) {
        schema.column("v", FLAT.get(seed % FLAT.size()));
        for (int i = random.nextInt(6); i > 0; i--) {
            schema.column(
                    "v" + i,
                    pick(random, random.nextInt(6) == 0 ? NESTED : FLAT).copy(random.nextInt(4) > 0));
        }
        return schema;
    }
}

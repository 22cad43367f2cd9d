package dev.lakeferry.sink;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostponedBucketsTest extends SinkTestBase {
    private static final String TABLE = "primary-key=p,k partition=p bucket=-2 ";

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"", "changelog-producer=lookup partition.sink-strategy=hash write-max-writers-to-spill=1"})
    void eachKeyKeepsItsOrderThroughRescales(String options) throws Exception {
        PaimonTable table = create(TABLE + options);
        var changes = new RandomChanges(options.hashCode(), false);

        writeThroughRestores(table, () -> changes.next(60));
        assertThat(Rows.read(table)).isEmpty();
        PostponedRows.compact(PaimonTables.load(table));

        assertThat(Rows.read(table)).containsExactlyInAnyOrder(changes.rows());
    }

    @Test
    void aBatchJobWritesRealBucketsUnlessOlderRowsWait() throws Exception {
        PaimonTable table = create(TABLE);
        batch(PaimonSink.forTable(table).jobOption("sink.parallelism", "3"), "a,1,1 a,2,1 a,3,1");
        batch(PaimonSink.forTable(table), "a,1,2 a,2,2 a,3,2 b,1,2");
        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,2", "a,2,2", "a,3,2", "b,1,2");
        assertThat(PaimonTables.load(table).store().newScan().plan().files())
                .allMatch(file -> file.totalBuckets()
                        == (file.partition().getString(0).toString().equals("a") ? 3 : 2));

        feed.add("a,1,3 a,2,3");
        start(table).finish();
        batch(PaimonSink.forTable(table), "a,1,4");
        PostponedRows.compact(PaimonTables.load(table));

        assertThat(Rows.read(table)).containsExactlyInAnyOrder("a,1,4", "a,2,3", "a,3,2", "b,1,2");
    }
}

package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import dev.lakeferry.sync.testing.OtherJob;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class VerifyCommandTest extends CliTestBase {
    @Test
    void eachKindOfDifferenceIsCountedAndShown() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 10);
        assertSyncs(source);
        assertThat(command("verify", "--independent").succeeds().out())
                .contains("Source: 10 rows", "The tables are equal.");
        var other = new OtherJob(to());
        other.rewrite(rows -> rows.stream().filter(row -> row.getLong(0) != 5).toList());
        other.write(3);
        other.write(98);
        other.write(99);

        Cli verify = command("verify");
        verify.fails("The tables differ.", "--resync");
        assertThat(verify.out())
                .contains("Source: 10 rows", "Target: 11 rows")
                .contains("1 only in the source", "2 only in the target", "1 with other values")
                .contains("(id=99, region='foreign'", "source (id=3, region='r0'");
    }

    @Test
    void aKeyThatIsNotUniqueIsCountedForItsTable() throws Exception {
        var source = TestTable.orders(from());
        source.append(0, 5);
        source.append(source.range(2, 3, "retry"));
        sync(tables().tableOption("bucket", "-1"));
        var builder = target().newBatchWriteBuilder();
        try (var write = builder.newWrite();
                var commit = builder.newCommit()) {
            write.write(OtherJob.order(1), 77);
            commit.commit(write.prepareCommit());
        }

        Cli verify = command("verify");
        verify.fails("keys");
        assertThat(verify.out())
                .contains("1 keys that are not unique in the source", "1 keys that are not unique in the target");
    }

    @Test
    void independentChoosesIcebergsReaders() {
        // They cannot fill in a default for an ORC file.
        var source = TestTable.create(from(), TestTable.ORDERS, 3).writing(FileFormat.ORC);
        source.append(0, 3);
        source.table()
                .updateSchema()
                .addColumn("rank", Types.IntegerType.get(), Literal.of(7))
                .commit();
        sync();

        command("verify", "--independent").fails("Cannot verify", "without --independent");
        command("verify", "--independent=false").succeeds();
    }
}

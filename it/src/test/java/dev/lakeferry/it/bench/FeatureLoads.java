package dev.lakeferry.it.bench;

import dev.lakeferry.it.bench.Contender.Job;
import dev.lakeferry.it.bench.Result.Run;
import dev.lakeferry.sink.PaimonTables;
import dev.lakeferry.sink.PostponedRows;
import dev.lakeferry.sink.engine.PaimonColumns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.paimon.schema.Schema;

/** Has both sinks write generated rows to the table of one {@link Feature}, in turns, in one pair of JVMs. */
final class FeatureLoads {
    private final Feature feature;
    private final Shape shape;
    private final long rows;
    private final long checksum;
    private final Path folder;

    FeatureLoads(Work work, Path folder) {
        this.feature = Feature.titled(work.title());
        this.shape = work.shape();
        this.rows = work.rows();
        this.folder = folder;
        long keys = feature.keys(rows);
        this.checksum = LongStream.range(0, keys)
                .parallel()
                .map(number -> shape.hash(shape.row(number, keys, 0)))
                .sum();
    }

    Result inPairs() throws IOException {
        List<Run> ours = new ArrayList<>();
        List<Run> stock = new ArrayList<>();
        try (var ourJvm = new Fork(Fork.onOurClasspath(Ours.class), folder);
                var stockJvm = new Fork(Fork.stock(), folder)) {
            for (int turn = 0; turn <= Settings.WARM; turn++) {
                stock.add(run(stockJvm, turn == 0));
                ours.add(run(ourJvm, turn == 0));
            }
        }
        return Result.of("", ours, stock);
    }

    private Run run(Fork jvm, boolean cold) throws IOException {
        Path target = folder.resolve("target");
        var schema = Schema.newBuilder().options(PaimonTables.options(feature.options));
        PaimonColumns.rowType(shape.type()).getFields().forEach(field -> schema.column(field.name(), field.type()));
        PaimonTables.create(target, schema.build());

        Usage.awaitIdle();
        long[] reply = jvm.ask(String.join(
                "\t", Job.FEATURE.name(), shape.name(), Long.toString(rows), feature.name(), target.toString()));
        if (feature == Feature.POSTPONED) {
            PostponedRows.compact(PaimonTables.load(target));
        }
        return new Run(
                cold, rows, reply[0], reply[1], reply[2], reply[3], Targets.checkAndDelete(target, shape, checksum));
    }
}

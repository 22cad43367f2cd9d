package dev.lakeferry.source.internal.format;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.orc.GenericOrcReader;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.orc.ORCSchemaUtil;
import org.apache.iceberg.orc.OrcRowReader;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.StripeInformation;
import org.apache.orc.TypeDescription;
import org.apache.orc.storage.ql.exec.vector.VectorizedRowBatch;
import org.jspecify.annotations.Nullable;

/** Reads ORC. A stripe belongs to the slice that holds its first byte. */
final class OrcRows implements FileRows {
    private final FileSlice slice;
    private final RowPositions wanted;
    private final Reader file;
    private final List<StripeInformation> stripes;
    private final OrcPruning pruning;
    private final FieldBinding binding;
    private final Function<Record, RowData> rows;
    private final OrcRowReader<Record> records;
    private final Reader.Options options;
    private final VectorizedRowBatch vectors;
    private final VectorizedRowBatch projectedVectors;

    private @Nullable RecordReader stripe;
    private int nextStripe;
    private long stripeEnd;
    private long position;
    private int nextInVectors;

    OrcRows(SeekableInputStream stream, FileSlice slice, Projection projection, RowPositions wanted)
            throws IOException {
        this.slice = slice;
        this.wanted = wanted;
        this.file = OrcInput.open(stream, slice.fileLength());
        this.stripes = file.getStripes();
        slice.file()
                .checkRows(stripes.stream()
                        .mapToLong(StripeInformation::getNumberOfRows)
                        .sum());

        var columns = new OrcColumns(file.getSchema(), projection);
        TypeDescription fileSchema = columns.schema();
        this.binding =
                new FieldBinding(projection, slice.constants(), columns.byId().keySet());
        columns.pair(projection.schema().asStruct(), binding);
        this.pruning = new OrcPruning(file, columns.byId(), projection, binding);
        List<NestedField> fields = projection.schema().columns();
        TypeDescription projected =
                ORCSchemaUtil.buildOrcProjection(binding.readSchema(fields, columns::storedType), fileSchema);
        // Text is taken as bytes, since making a String would alter bytes that are not UTF-8.
        Schema readSchema = binding.readSchema(
                fields,
                field -> columns.storedType(field).equals(Types.StringType.get())
                        ? Types.BinaryType.get()
                        : columns.storedType(field));
        this.rows = binding.rows(readSchema);
        this.records = GenericOrcReader.buildReader(readSchema, ORCSchemaUtil.convert(readSchema));

        // ORC matches columns by position in files that Hive named _col0, _col1 and so on, so each keeps its position.
        TypeDescription inPlace = TypeDescription.createStruct();
        for (String name : fileSchema.getFieldNames()) {
            inPlace.addField(
                    name,
                    child(projected.getFieldNames().contains(name) ? projected : fileSchema, name)
                            .clone());
        }
        boolean[] include = new boolean[inPlace.getMaximumId() + 1];
        include[0] = true;
        this.vectors = inPlace.createRowBatch(rowsPerRead(file));
        this.projectedVectors = new VectorizedRowBatch(readSchema.columns().size(), 0);
        for (int i = 0; i < projectedVectors.numCols; i++) {
            int position =
                    inPlace.getFieldNames().indexOf(projected.getFieldNames().get(i));
            TypeDescription column = inPlace.getChildren().get(position);
            Arrays.fill(include, column.getId(), column.getMaximumId() + 1, true);
            projectedVectors.cols[i] = vectors.cols[position];
        }
        this.options = file.options().schema(inPlace).include(include);
        vectors.size = 0;
    }

    @Override
    public @Nullable RowBatch next() throws IOException {
        var batch = new RowListBatch();
        long bytesBefore = binding.bytesMade();
        while (batch.hasRoom(binding, bytesBefore) && (nextInVectors < vectors.size || readVectors())) {
            if (wanted.contains(position)) {
                batch.add(position, rows.apply(records.read(projectedVectors, nextInVectors)));
            }
            nextInVectors++;
            position++;
        }
        return batch.size() == 0 ? null : batch;
    }

    @Override
    public void close() throws IOException {
        try (file) {
            closeStripe();
        }
    }

    private boolean readVectors() throws IOException {
        while (!wanted.containsAny(position, stripeEnd) || position == stripeEnd) {
            closeStripe();
            position = stripeEnd;
            if (nextStripe == stripes.size()) {
                return false;
            }
            int index = nextStripe++;
            StripeInformation info = stripes.get(index);
            stripeEnd += info.getNumberOfRows();
            if (slice.contains(info.getOffset())
                    && wanted.containsAny(position, stripeEnd)
                    && pruning.mayMatch(index)) {
                stripe = file.rows(options.range(info.getOffset(), 1));
            } else {
                position = stripeEnd;
            }
        }
        if (!requireNonNull(stripe).nextBatch(vectors)) {
            throw new EOFException("A stripe ends at row %s, not %s.".formatted(position, stripeEnd));
        }
        projectedVectors.size = vectors.size;
        nextInVectors = 0;
        return true;
    }

    private void closeStripe() throws IOException {
        if (stripe != null) {
            stripe.close();
            stripe = null;
        }
    }

    private static int rowsPerRead(Reader file) {
        long bytesPerRow = file.getRawDataSize() / Math.max(1, file.getNumberOfRows()) + 1;
        return (int) Math.max(1, Math.min(VectorizedRowBatch.DEFAULT_SIZE, FileReaders.BATCH_BYTES / bytesPerRow));
    }

    private static TypeDescription child(TypeDescription struct, String name) {
        return struct.getChildren().get(struct.getFieldNames().indexOf(name));
    }
}

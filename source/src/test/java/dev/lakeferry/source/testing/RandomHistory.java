package dev.lakeferry.source.testing;

import dev.lakeferry.source.testing.TestTable.Located;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.DeleteFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Does seeded random things to a table of orders: every kind of commit that Iceberg has. */
public final class RandomHistory {
    private final TestTable source;
    private final Table table;
    private final Random random;
    private final boolean uniqueIds;
    private final List<String> log = new ArrayList<>();
    private final List<Runnable> operations = new ArrayList<>();
    private long nextId;
    private int nextColumn;
    private boolean schemaMayChange;

    /** @param uniqueIds false to repeat ids and whole rows, in a table with no identifier field */
    public RandomHistory(Path folder, long seed, int formatVersion, boolean uniqueIds) {
        this.source = TestTable.create(folder, uniqueIds ? TestTable.ORDERS : TestTable.KEYLESS_ORDERS, formatVersion);
        this.table = source.table();
        this.random = new Random(seed * 7919 + 1_000_003L * seed * seed);
        this.uniqueIds = uniqueIds;
        if (random.nextBoolean()) {
            changeSpec();
        }
        offer("append", 3, () -> source.append(fresh()));
        offer("copy on write", 2, this::copyOnWrite);
        offer(
                "drop a file",
                1,
                () -> table.newDelete().deleteFile(pick(source.live()).file()).commit());
        offer("drop a partition", 1, this::dropPartition);
        offer("overwrite all", 1, this::overwriteAll);
        offer("update by position", 3, this::updateByPosition);
        offer("delete within the commit", 1, this::deleteWithinCommit);
        offer("upsert", 3, () -> upsert(some(), true));
        offer("delete by id", 1, () -> upsert(some(), false));
        offer("delete by amount", 1, this::deleteByAmount);
        offer("change the spec", 1, this::changeSpec);
        offer(
                "roll back",
                1,
                () -> table.manageSnapshots()
                        .setCurrentSnapshot(pick(snapshotIds()))
                        .commit());
        offer("compact", 1, source::compact);
        offer(
                "rewrite manifests",
                1,
                () -> table.rewriteManifests().clusterBy(file -> 0).commit());
        offer(
                "upgrade",
                1,
                () -> table.updateProperties()
                        .set("format-version", "" + Math.max(source.formatVersion(), 2 + random.nextInt(3) / 2))
                        .commit());
    }

    /** Also adds, renames, drops, re-adds, reorders and widens columns, nested ones too. */
    public RandomHistory withSchemaChanges() {
        schemaMayChange = true;
        offer("change the schema", 5, this::changeSchema);
        return this;
    }

    public TestTable source() {
        return source;
    }

    public List<Long> snapshotIds() {
        List<Long> ids = new ArrayList<>();
        table.snapshots().forEach(snapshot -> ids.add(snapshot.snapshotId()));
        return ids;
    }

    public RandomHistory steps(int count) {
        for (int i = 0; i < count; i++) {
            // iceberg-data cannot read column defaults from ORC, and it is the judge.
            source.writing(pick(List.of(
                    FileFormat.PARQUET,
                    FileFormat.PARQUET,
                    FileFormat.AVRO,
                    schemaMayChange ? FileFormat.PARQUET : FileFormat.ORC)));
            (source.live().isEmpty() ? operations.get(0) : pick(operations)).run();
        }
        return this;
    }

    /** One append of at least this many rows. */
    public void appendMany(int count) {
        log.add("append many");
        List<Record> rows = new ArrayList<>();
        while (rows.size() < count) {
            rows.addAll(fresh());
        }
        source.append(rows);
    }

    /** One commit that updates some rows and deletes others, in a table that has rows. */
    public void updateSome() {
        log.add("update some");
        updateByPosition();
    }

    @Override
    public String toString() {
        return log.toString();
    }

    private void offer(String name, int weight, Runnable operation) {
        operations.addAll(Collections.nCopies(weight, () -> {
            log.add(name);
            operation.run();
        }));
    }

    private void copyOnWrite() {
        Map<Object, Record> changed = new HashMap<>();
        some().forEach(row -> changed.put(row.row().getField("id"), random.nextBoolean() ? updated(row.row()) : null));
        source.copyOnWrite(row -> changed.getOrDefault(row.getField("id"), row));
    }

    private void dropPartition() {
        DataFile chosen = pick(source.live()).file();
        DeleteFiles delete = table.newDelete();
        source.tasks().stream()
                .map(FileScanTask::file)
                .filter(file ->
                        file.specId() == chosen.specId() && file.partition().equals(chosen.partition()))
                .forEach(delete::deleteFile);
        delete.commit();
    }

    private void overwriteAll() {
        List<Record> rows = new ArrayList<>(fresh());
        some().forEach(row -> rows.add(updated(row.row())));
        OverwriteFiles overwrite = table.newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue());
        source.write(rows).forEach(overwrite::addFile);
        overwrite.commit();
    }

    private void updateByPosition() {
        List<Located> dead = some();
        source.deleteAt(
                dead,
                dead.stream()
                        .filter(row -> random.nextBoolean())
                        .map(row -> updated(row.row()))
                        .toList());
    }

    private void deleteWithinCommit() {
        RowDelta delta = table.newRowDelta().validateFromSnapshot(source.head());
        List<DataFile> files = source.write(fresh());
        files.forEach(delta::addRows);
        source.addPositionDeletes(delta, List.of(new Located(null, pick(files), 0)));
        delta.commit();
    }

    /** Deletes the ids globally or where each row lies, and may write them again, perhaps in another partition. */
    private void upsert(List<Located> rows, boolean again) {
        List<DeleteFile> deletes = new ArrayList<>();
        if (random.nextBoolean()) {
            deletes.add(source.equalityDelete(
                    rows.stream().map(Located::row).toList(), table.specs().get(0), null, "id"));
        } else {
            rows.forEach(row -> deletes.add(deleteWhereItLies(row, "id")));
        }
        source.delta(again ? rows.stream().map(row -> updated(row.row())).toList() : List.of(), deletes);
    }

    private void deleteByAmount() {
        Located row = pick(source.live());
        source.delta(
                fresh(),
                List.of(
                        random.nextBoolean()
                                ? source.equalityDelete(
                                        List.of(row.row()), table.specs().get(0), null, "amount")
                                : deleteWhereItLies(row, "region", "amount")));
    }

    private DeleteFile deleteWhereItLies(Located row, String... columns) {
        return source.equalityDelete(
                List.of(row.row()),
                table.specs().get(row.file().specId()),
                row.file().partition(),
                columns);
    }

    private void changeSpec() {
        UpdatePartitionSpec update = table.updateSpec();
        String name = pick(List.of("region", "region", "id_bucket"));
        if (table.spec().fields().stream().anyMatch(field -> field.name().equals(name))) {
            update.removeField(name);
        } else {
            update.addField(name, name.equals("region") ? Expressions.ref("region") : Expressions.bucket("id", 2));
        }
        update.commit();
    }

    private void changeSchema() {
        Schema schema = table.schema();
        List<String> free = schema.idToName().values().stream()
                .filter(name -> !Set.of("id", "region", "amount").contains(name) && !name.contains("element"))
                .sorted()
                .toList();
        List<String> structs = free.stream()
                .filter(name -> schema.findType(name).isStructType())
                .toList();
        String name = "c" + nextColumn++;
        String column = free.isEmpty() ? null : pick(free);
        String parent = column == null || !column.contains(".") ? null : column.substring(0, column.lastIndexOf('.'));
        UpdateSchema update = table.updateSchema();
        switch (column == null ? 0 : random.nextInt(8)) {
            case 0 -> update.addColumn(name, newType());
            case 1 -> update.addColumn(structs.isEmpty() ? null : pick(structs), name, newType());
            case 2 -> update.renameColumn(column, name);
            case 3 -> update.moveFirst(column);
            case 4 -> widen(update, pick(List.of(column, "amount")));
            case 5 -> {
                if (source.formatVersion() >= 3) {
                    update.addColumn(name, Types.IntegerType.get(), Literal.of(nextColumn));
                }
            }
            default -> {
                // A struct keeps its first field: Parquet cannot store an empty one.
                if (!schema.findField(column).name().equals("a")
                        && (parent == null
                                || schema.findType(parent).asStructType().field("a") != null)) {
                    update.deleteColumn(column);
                    if (random.nextBoolean()) {
                        update.addColumn(parent, schema.findField(column).name(), newType());
                    }
                }
            }
        }
        update.commit();
    }

    private void widen(UpdateSchema update, String column) {
        switch (table.schema().findType(column).typeId()) {
            case INTEGER -> update.updateColumn(column, Types.LongType.get());
            case FLOAT -> update.updateColumn(column, Types.DoubleType.get());
            case DECIMAL -> update.updateColumn(column, Types.DecimalType.of(20, 2));
            default -> update.updateColumnDoc(column, "changed " + nextColumn);
        }
    }

    private Type newType() {
        return pick(List.of(
                Types.IntegerType.get(),
                Types.FloatType.get(),
                Types.DecimalType.of(6, 2),
                Types.StringType.get(),
                Types.ListType.ofOptional(1, Types.IntegerType.get()),
                Types.StructType.of(
                        Types.NestedField.optional(1, "a", Types.IntegerType.get()),
                        Types.NestedField.optional(2, "b", Types.FloatType.get()))));
    }

    private List<Record> fresh() {
        List<Record> rows = new ArrayList<>();
        for (int left = 2 + random.nextInt(10); left > 0; left--) {
            Record row = (Record) value(table.schema().asStruct());
            row.setField("id", uniqueIds ? nextId++ : random.nextLong(8));
            rows.addAll(Collections.nCopies(uniqueIds ? 1 : 1 + random.nextInt(2), row));
        }
        return rows;
    }

    private Record updated(Record old) {
        Record row = (Record) value(table.schema().asStruct());
        row.setField("id", old.getField("id"));
        if (random.nextBoolean()) {
            row.setField("region", old.getField("region"));
        }
        return row;
    }

    private Object value(Type type) {
        int small = random.nextInt(4);
        return switch (type.typeId()) {
            case INTEGER -> small;
            case LONG -> (Object) (long) small;
            case FLOAT -> (Object) (small / 10f);
            case DOUBLE -> (Object) (small / 10d);
            case DECIMAL -> BigDecimal.valueOf(small, 2);
            case LIST -> Collections.nCopies(small, value(type.asListType().elementType()));
            case STRUCT -> {
                Record record = GenericRecord.create(type.asStructType());
                type.asStructType()
                        .fields()
                        .forEach(field ->
                                record.setField(field.name(), random.nextInt(8) == 0 ? null : value(field.type())));
                yield record;
            }
            default -> small == 0 ? "a string that is longer than sixteen bytes" : "s" + small;
        };
    }

    private List<Located> some() {
        List<Located> live = source.live();
        Collections.shuffle(live, random);
        return live.subList(0, 1 + random.nextInt(Math.min(4, live.size())));
    }

    private <T> T pick(List<T> values) {
        return values.get(random.nextInt(values.size()));
    }
}

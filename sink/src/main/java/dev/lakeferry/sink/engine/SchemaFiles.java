package dev.lakeferry.sink.engine;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.schema.FileSystemSchemaManager;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;

/** Finds a table's schemas with one listing. Paimon first asks whether their folder exists, which takes S3 two more requests. */
@Internal
public final class SchemaFiles {
    private static final Pattern NAME = Pattern.compile("schema-(\\d+)");

    private SchemaFiles() {}

    public static TableSchema latest(FileStoreTable table) {
        return latest(table.fileIO(), table.schemaManager()).orElseThrow();
    }

    static Optional<TableSchema> latest(FileIO files, SchemaManager schemas) {
        return ids(files, schemas).stream().max(Long::compare).map(schemas::schema);
    }

    /** Empty if there is no table. */
    static List<Long> ids(FileIO files, SchemaManager schemas) {
        if (!(schemas instanceof FileSystemSchemaManager inFolder)) {
            return schemas.listAllIds();
        }
        try {
            return Stream.of(files.listStatus(inFolder.toSchemaPath(0).getParent()))
                    .map(file -> NAME.matcher(file.getPath().getName()))
                    .filter(Matcher::matches)
                    .map(name -> Long.valueOf(name.group(1)))
                    .toList();
        } catch (FileNotFoundException none) {
            return List.of();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package dev.lakeferry.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lakeferry.source.internal.plan.ScanCursor;
import dev.lakeferry.source.internal.scan.ScanPlanner;
import dev.lakeferry.source.internal.spec.SourceSpec;
import dev.lakeferry.source.model.ChangeMode;
import dev.lakeferry.source.model.TableAddress;
import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NameMappingChangeTest {
    @Test
    void aNewAliasStopsAReadOfChangesAndARenameDoesNot(@TempDir Path folder) throws IOException {
        var source = TestTable.orders(folder);
        String mapping = NameMappingParser.toJson(MappingUtil.create(TestTable.ORDERS));
        source.table()
                .updateProperties()
                .set(TableProperties.DEFAULT_NAME_MAPPING, mapping)
                .commit();
        var settings = new SourceSettings();
        settings.mode(ChangeMode.RETRACTIONS);
        SourceSpec spec = settings.resolve(TableAddress.at(source.location(), Map.of()));

        try (var planner = new ScanPlanner(spec, 1, new UnregisteredMetricsGroup())) {
            ScanCursor cursor = planner.next(ScanCursor.fresh(spec.tableUuid())).cursor();
            source.table().updateSchema().renameColumn("note", "remark").commit();
            assertThat(planner.next(cursor).splits()).isEmpty();

            source.table()
                    .updateProperties()
                    .set(TableProperties.DEFAULT_NAME_MAPPING, mapping.replace("\"amount\"", "\"amount\", \"Amount\""))
                    .commit();
            assertThatThrownBy(() -> planner.next(cursor))
                    .hasMessageContainingAll("column 'amount'", "Start without state");
        }
    }
}

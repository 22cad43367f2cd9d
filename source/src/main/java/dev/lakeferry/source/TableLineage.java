package dev.lakeferry.source;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDatasetFacet;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

/** The one table that a source reads, for Flink's lineage graph. */
record TableLineage(String name, Boundedness boundedness) implements SourceLineageVertex, LineageDataset {

    @Override
    public List<LineageDataset> datasets() {
        return List.of(this);
    }

    @Override
    public String namespace() {
        return "iceberg";
    }

    @Override
    public Map<String, LineageDatasetFacet> facets() {
        return Map.of();
    }
}

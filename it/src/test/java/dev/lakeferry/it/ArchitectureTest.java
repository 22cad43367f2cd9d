package dev.lakeferry.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .importPaths(Stream.of("common", "source", "sink", "sync", "sql", "app")
                    .map(module -> Path.of(System.getProperty("lakeferry.root"), module, "target/classes"))
                    .toList());

    @ParameterizedTest
    @CsvSource({
        "common, dev.lakeferry.sync.. dev.lakeferry.source.. dev.lakeferry.sink.. dev.lakeferry.app.. org.apache.iceberg.. org.apache.paimon..",
        "source, dev.lakeferry.sync.. dev.lakeferry.sink.. dev.lakeferry.app.. org.apache.paimon.. org.apache.iceberg.flink..",
        "sink, dev.lakeferry.sync.. dev.lakeferry.source.. dev.lakeferry.app.. org.apache.iceberg.. org.apache.paimon.flink..",
        "sync, dev.lakeferry.app.. picocli.. org.apache.iceberg.flink.. org.apache.paimon.flink..",
        "sql, dev.lakeferry.sync.. dev.lakeferry.app.. org.apache.iceberg.flink.. org.apache.paimon.flink..",
        "app, org.apache.iceberg.flink.. org.apache.paimon.flink.."
    })
    void aModuleUsesOnlyWhatItMay(String module, String forbidden) {
        noClasses()
                .that()
                .resideInAPackage("dev.lakeferry." + module + "..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(forbidden.split(" "))
                .check(PRODUCT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"source", "sink", "sync", "sql"})
    void noModuleUsesTheInternalsOfAnother(String module) {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.lakeferry." + module + "..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.lakeferry." + module + ".internal..")
                .check(PRODUCT);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("dev.lakeferry.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void syncUsesTheEnginesAndNotTheConnectors() {
        noClasses()
                .that()
                .resideInAPackage("dev.lakeferry.sync..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.lakeferry.source", "dev.lakeferry.sink")
                .check(PRODUCT);
    }

    @Test
    void theCommandLineReachesTablesOnlyThroughTheLibrary() {
        noClasses()
                .that()
                .resideInAPackage("dev.lakeferry.app.cli..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "dev.lakeferry.source..", "dev.lakeferry.sink..", "org.apache.iceberg..", "org.apache.paimon..")
                .check(PRODUCT);
    }

    @Test
    void eachPublicTypeSaysWhetherItIsSupported() {
        classes()
                .that()
                .resideInAnyPackage("dev.lakeferry.source", "dev.lakeferry.sink", "dev.lakeferry.sync")
                .and()
                .arePublic()
                .and()
                .areTopLevelClasses()
                .should()
                .beAnnotatedWith(PublicEvolving.class)
                .check(PRODUCT);
        classes()
                .that()
                .resideInAnyPackage("..internal..", "..engine..", "..model..", "..common..")
                .and()
                .arePublic()
                .and()
                .areTopLevelClasses()
                .should()
                .beAnnotatedWith(Internal.class)
                .check(PRODUCT);
    }
}

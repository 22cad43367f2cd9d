package dev.lakeferry.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .importPaths(Stream.of("common", "source", "sink", "sync", "app")
                    .map(module -> Path.of(System.getProperty("lakeferry.root"), module, "target/classes"))
                    .toList());

    @ParameterizedTest
    @CsvSource({
        "common, dev.lakeferry.source.. dev.lakeferry.sink.. dev.lakeferry.app.. org.apache.iceberg.. org.apache.paimon..",
        "source, dev.lakeferry.sink.. dev.lakeferry.app.. org.apache.paimon.. org.apache.iceberg.flink..",
        "sink, dev.lakeferry.source.. dev.lakeferry.app.. org.apache.iceberg.. org.apache.paimon.flink..",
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

    @Test
    void eachPublicTypeOfAConnectorSaysWhetherItIsSupported() {
        classes()
                .that()
                .resideInAnyPackage("dev.lakeferry.source", "dev.lakeferry.sink")
                .and()
                .arePublic()
                .and()
                .areTopLevelClasses()
                .should()
                .beAnnotatedWith(PublicEvolving.class)
                .check(PRODUCT);
        classes()
                .that()
                .resideInAPackage("..internal..")
                .and()
                .arePublic()
                .and()
                .areTopLevelClasses()
                .should()
                .beAnnotatedWith(Internal.class)
                .check(PRODUCT);
    }
}

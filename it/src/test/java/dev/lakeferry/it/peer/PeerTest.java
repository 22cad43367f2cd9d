package dev.lakeferry.it.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PeerTest {
    @Tag("slow")
    @Test
    void eachPeerRunsItsOwnReleases() {
        assertThat(Peer.FLINK_1_20.program("Versions").run()).contains("Flink 1.20.3, Iceberg 1.11.0, Paimon 1.3.1");
        assertThat(Peer.FLINK_2_2.program("Versions").run()).contains("Flink 2.2.1, Iceberg 1.12.0, Paimon 2.1.0");
    }

    @Tag("slow")
    @Test
    void failureShowsTheOutput() {
        assertThatThrownBy(() -> new PeerRun(".", "Missing").run())
                .hasMessageContainingAll("exited with 1", "Could not find or load main class Missing");
    }

    @Tag("slow")
    @Test
    void programPastItsTimeOutIsEnded() {
        assertThatThrownBy(() -> Peer.FLINK_2_2
                        .program("Versions")
                        .timeout(Duration.ZERO)
                        .run())
                .hasMessageContaining("did not end within");
    }

    @Test
    void stockConnectorsStayOffTheTestClasspath() {
        assertThat(System.getProperty("java.class.path"))
                .contains("iceberg-core")
                .doesNotContain("iceberg-flink", "paimon-flink");
    }
}

package dev.lakeferry.peer;

import java.util.List;
import org.apache.flink.configuration.Configuration;

/** The settings that every peer program starts its Flink with. */
public final class PeerFlink {
    private PeerFlink() {}

    /** Binds every endpoint to a free port on loopback, and lets a failed job fail. */
    public static Configuration configuration() {
        var config = new Configuration();
        for (String key : List.of(
                "rest.address",
                "rest.bind-address",
                "jobmanager.rpc.address",
                "jobmanager.bind-host",
                "taskmanager.host",
                "taskmanager.bind-host")) {
            config.setString(key, "127.0.0.1");
        }
        config.setString("rest.bind-port", "0");
        config.setString("restart-strategy.type", "none");
        // Iceberg 1.11 cannot wake a fetcher that waits for a batch, and Flink would give it 30 seconds to end.
        config.setString("source.reader.close.timeout", "100");
        return config;
    }
}

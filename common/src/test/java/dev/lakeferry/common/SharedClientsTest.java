package dev.lakeferry.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.junit.jupiter.api.Test;

class SharedClientsTest {
    private final SharedClients<Client> clients = new SharedClients<>();

    private static final class Client implements AutoCloseable {
        int closes;

        @Override
        public void close() {
            closes++;
        }
    }

    @Test
    void equalSettingsShareAClientThatTheLastLeaseCloses() {
        var first = clients.take(Map.of("uri", "a"), Client::new);
        var second = clients.take(Map.of("uri", "a"), Client::new);
        assertThat(second.client()).isSameAs(first.client());
        assertThat(clients.take(Map.of("uri", "b"), Client::new).client()).isNotSameAs(first.client());

        first.close();
        first.close();
        assertThat(first.client().closes).isZero();
        second.close();
        assertThat(first.client().closes).isOne();
        assertThat(clients.take(Map.of("uri", "a"), Client::new).client().closes)
                .isZero();
    }

    @Test
    void aFailedClientIsReplacedOnceAndServesItsLeasesMeanwhile() {
        var old = clients.take("a", Client::new);
        old.failed();
        var fresh = clients.take("a", Client::new);
        old.failed();
        var next = clients.take("a", Client::new);
        assertThat(next.client()).isSameAs(fresh.client()).isNotSameAs(old.client());
        assertThat(old.client().closes).isZero();

        fresh.close();
        next.close();
        old.worked();
        assertThat(clients.take("a", Client::new).client()).isSameAs(old.client());
    }

    @Test
    void ofTwoThatConnectAtOnceTheLaterClosesItsOwn() {
        var later = new Client();
        var earlier = new Client();
        var lease = clients.take("a", () -> {
            clients.take("a", () -> earlier);
            return later;
        });
        assertThat(lease.client()).isSameAs(earlier);
        assertThat(later.closes).isOne();
    }

    @Test
    @SuppressWarnings("try")
    void jobsDoNotShare() {
        var here = clients.take("a", Client::new);
        try (var ignored = TemporaryClassLoaderContext.of(new ClassLoader() {})) {
            assertThat(clients.take("a", Client::new).client()).isNotSameAs(here.client());
        }
    }
}

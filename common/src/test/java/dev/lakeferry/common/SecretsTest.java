package dev.lakeferry.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SecretsTest {
    private static final Map<String, String> SETTINGS =
            Map.of("s3.secret-access-key", "first", "uri", "jdbc:db://me:second@host?password=third", "name", "lake");

    @Test
    void valuesOfSecretSettingsAndPasswordsInsideOthersAreHidden() {
        assertThat(Secrets.hide("lake first second third", SETTINGS)).isEqualTo("lake **** **** ****");
    }

    @Test
    void failureIsReplacedOnlyIfItOrItsCauseShowsASecret() {
        var harmless = new IOException("lake");
        assertThatThrownBy(() -> fail(harmless)).isSameAs(harmless);
        assertThatThrownBy(() -> fail(new IOException("denied", new IOException("key third"))))
                .hasMessageContaining("denied")
                .hasRootCauseMessage("java.io.IOException: key ****");
    }

    @Test
    void refusalThatShowsASecretStaysARefusal() {
        assertThat(Secrets.hide(new Refusal("Cannot use third."), SETTINGS))
                .isInstanceOf(Refusal.class)
                .hasMessage("Cannot use ****.");
    }

    private static void fail(IOException failure) throws IOException {
        Secrets.hiding(SETTINGS, () -> {
            throw failure;
        });
    }
}

package dev.lakeferry.app.savepoint;

import java.io.IOException;

/** Says that an intact savepoint cannot be used, and how to get one that can. */
final class SavepointException extends IOException {
    private static final long serialVersionUID = 1L;

    SavepointException(String reason, String remedy) {
        super(reason + " " + remedy);
    }
}

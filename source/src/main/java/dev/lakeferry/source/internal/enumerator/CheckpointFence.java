package dev.lakeferry.source.internal.enumerator;

/**
 * Tells {@link WaveEnumerator} whether every row handed out so far has been processed downstream. That is so once a
 * checkpoint completes that began while no reader had work, since its barriers follow those rows through every channel.
 */
final class CheckpointFence {
    private static final long UNARMED = Long.MAX_VALUE;

    private boolean passed;
    private long armedAt = UNARMED;

    CheckpointFence(boolean passed) {
        this.passed = passed;
    }

    boolean passed() {
        return passed;
    }

    /** Rows are, or may again be, on their way. */
    void reset() {
        passed = false;
        armedAt = UNARMED;
    }

    void checkpointTakenWhileIdle(long checkpointId) {
        armedAt = Math.min(armedAt, checkpointId);
    }

    void checkpointCompleted(long checkpointId) {
        passed |= checkpointId >= armedAt;
    }
}

package dev.lakeferry.sink.internal.paimon;

import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.sink.CommitMessage;

/** One bucket of one partition. */
@Internal
public record Bucket(BinaryRow partition, int number) {

    public static Bucket of(CommitMessage message) {
        return new Bucket(message.partition(), message.bucket());
    }
}

package dev.lakeferry.sink.internal.index;

import dev.lakeferry.sink.internal.paimon.Bucket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.paimon.data.BinaryRow;

/** Numbers the buckets in which keys live, and chooses the bucket of a new key, for one of several assigners. */
@Internal
public final class Homes {
    /** One bucket of one partition. */
    @Internal
    public static final class Home {
        public final int number;
        public final BinaryRow partition;
        public final int partitionHash;
        public final int bucket;

        /** Its keys, as far as this assigner knows. */
        public long keys;

        private Home(int number, Bucket place) {
            this.number = number;
            this.partition = place.partition();
            this.partitionHash = partition.hashCode();
            this.bucket = place.number();
        }
    }

    private final long keysPerBucket;
    private final int channel;
    private final int channels;
    private final List<Home> byNumber = new ArrayList<>();
    private final Map<Bucket, Home> byBucket = new HashMap<>();
    private final Map<BinaryRow, Home> filling = new HashMap<>();

    public Homes(long keysPerBucket, int channel, int channels) {
        this.keysPerBucket = Math.max(keysPerBucket, 1);
        this.channel = channel;
        this.channels = channels;
    }

    public Home get(int number) {
        return byNumber.get(number);
    }

    public Home of(BinaryRow partition, int bucket) {
        return byBucket.computeIfAbsent(new Bucket(partition.copy(), bucket), place -> {
            var home = new Home(byNumber.size(), place);
            byNumber.add(home);
            return home;
        });
    }

    /** Counts a new key into a bucket that has room. No other assigner fills that bucket. */
    public Home settle(BinaryRow partition) {
        Home home = filling.get(partition);
        for (int bucket = channel; home == null || home.keys >= keysPerBucket; bucket += channels) {
            home = of(partition, bucket);
            filling.put(home.partition, home);
        }
        home.keys++;
        return home;
    }
}

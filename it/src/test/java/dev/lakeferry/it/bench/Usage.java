package dev.lakeferry.it.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a process uses, as Linux tells it. A process that has ended gives 0. */
final class Usage {
    private static final Pattern PEAK = Pattern.compile("VmHWM:\\s*(\\d+)");

    private Usage() {}

    static long cpuMillis(ProcessHandle process) {
        return process.info().totalCpuDuration().map(Duration::toMillis).orElse(0L);
    }

    /** The largest resident size. */
    static long peakBytes(ProcessHandle process) {
        try {
            Matcher peak = PEAK.matcher(Files.readString(Path.of("/proc/" + process.pid() + "/status")));
            return peak.find() ? Long.parseLong(peak.group(1)) << 10 : 0;
        } catch (IOException ended) {
            return 0;
        }
    }

    /** Starts this process's peak anew from its present size. */
    static void resetPeak() throws IOException {
        Files.writeString(Path.of("/proc/self/clear_refs"), "5");
    }

    /** Gives this JVM and its forks up to five seconds to finish compiling, collecting and shutting down. */
    static void awaitIdle() {
        for (int look = 0; look < 25; look++) {
            List<ProcessHandle> all = Stream.concat(
                            Stream.of(ProcessHandle.current()),
                            ProcessHandle.current().children())
                    .toList();
            long before = all.stream().mapToLong(Usage::cpuMillis).sum();
            LockSupport.parkNanos(200_000_000);
            if (all.stream().mapToLong(Usage::cpuMillis).sum() - before <= 20) {
                return;
            }
        }
        System.out.println("A JVM that should be idle is still busy, and may slow the next run.");
    }
}

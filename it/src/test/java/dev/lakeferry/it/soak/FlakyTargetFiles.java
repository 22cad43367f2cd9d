package dev.lakeferry.it.soak;

import dev.lakeferry.it.soak.Faults.Point;
import dev.lakeferry.sink.internal.paimon.LocalFiles;
import java.io.IOException;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileIOLoader;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.fs.PositionOutputStreamWrapper;
import org.apache.paimon.fs.SeekableInputStream;

/** The sink's local files under the scheme {@code flaky:}, where armed faults strike. */
public final class FlakyTargetFiles implements FileIOLoader {
    @Override
    public String getScheme() {
        return "flaky";
    }

    @Override
    public FileIO load(Path path) {
        return new Flaky();
    }

    private static final class Flaky extends LocalFiles {
        // A dead process reads nothing more, so it cannot find out how its commit ended.
        private volatile Thread crashed;

        @Override
        public SeekableInputStream newInputStream(Path path) throws IOException {
            faults(path).failIf(Point.TARGET_READ, "Input/output error");
            return super.newInputStream(path);
        }

        @Override
        public PositionOutputStream newOutputStream(Path path, boolean overwrite) throws IOException {
            faults(path).failIf(Point.TARGET_WRITE, "Input/output error");
            PositionOutputStream out = super.newOutputStream(path, overwrite);
            if (!faults(path).strikes(Point.DISK_FULL)) {
                return out;
            }
            return new PositionOutputStreamWrapper(out) {
                @Override
                public void write(int b) throws IOException {
                    write(new byte[] {(byte) b});
                }

                @Override
                public void write(byte[] bytes) throws IOException {
                    write(bytes, 0, bytes.length);
                }

                @Override
                public void write(byte[] bytes, int offset, int length) throws IOException {
                    super.write(bytes, offset, length / 2);
                    throw new IOException("No space left on device (injected)");
                }
            };
        }

        @Override
        public boolean rename(Path from, Path to) throws IOException {
            Faults faults = faults(to);
            if (!to.getName().startsWith("snapshot-")) {
                return super.rename(from, to);
            }
            faults.failIf(Point.COMMIT_FAILS, "Input/output error");
            crashIf(faults.strikes(Point.CRASH_BEFORE_COMMIT));
            boolean renamed = super.rename(from, to);
            crashIf(faults.strikes(Point.CRASH_AFTER_COMMIT));
            faults.failIf(Point.COMMIT_LIES, "Timed out");
            return renamed;
        }

        private Faults faults(Path path) {
            crashIf(Thread.currentThread().equals(crashed));
            return Faults.of(path.toString());
        }

        private void crashIf(boolean now) {
            if (now) {
                crashed = Thread.currentThread();
                throw new Faults.Crash();
            }
        }
    }
}

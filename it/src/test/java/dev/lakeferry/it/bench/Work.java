package dev.lakeferry.it.bench;

import dev.lakeferry.it.bench.Contender.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * One thing to measure.
 *
 * @param target the least speed as a multiple of stock's; where ours runs alone, the most that a figure may be a
 *     multiple of its base
 */
record Work(
        Section section, Shape shape, String title, Job job, boolean keyed, Change change, Size size, double target) {
    enum Section {
        PAIRS,
        FEATURES,
        COMMAND,
        GROWTH,
        FOLLOW,
        LATENCY
    }

    /** What has happened to the source since it was written. */
    enum Change {
        NONE,
        /** The same, but an option of the target forbids copying files. */
        NONE_BUT_DECODED,
        RENAME,
        /** A column was added, one dropped, one renamed and one widened. */
        EVOLVE,
        /** The files hold as required the columns that the table now has as optional, as Spark's often do. */
        RELAX,
        /** One row in a hundred is deleted by its position. The target has deletion vectors. */
        DELETE_POSITIONS,
        /** One row in a hundred is replaced. The equality deletes reach every old file, so none can be copied. */
        UPSERT,
        /** The same, after the target was loaded. */
        UPSERT_AFTER_LOAD;

        Map<String, String> targetOptions() {
            return switch (this) {
                case NONE_BUT_DECODED -> Map.of("file.compression", "zstd");
                case DELETE_POSITIONS -> Map.of("deletion-vectors.enabled", "true");
                default -> Map.of();
            };
        }
    }

    enum Size {
        BASE(1, 10),
        DOUBLE(2, 20),
        TENFOLD(10, 100),
        SMALL_FILES(1, Settings.SMALL_FILES);

        private final int factor;
        final int files;

        Size(int factor, int files) {
            this.factor = factor;
            this.files = files;
        }

        long rows(Shape shape) {
            return Settings.ROWS * factor / shape.divisor;
        }
    }

    static List<Work> all() {
        List<Work> all = new ArrayList<>();
        for (Shape shape : Shape.values()) {
            all.add(pair(
                    shape,
                    "source, every field touched",
                    Job.READ,
                    false,
                    Change.NONE,
                    shape == Shape.WIDE ? 3.2 : 4.5));
            all.add(pair(shape, "sink alone, append", Job.WRITE, false, Change.NONE, 2.3));
            all.add(pair(shape, "sink alone, keyed", Job.WRITE, true, Change.NONE, 3));
            all.add(pair(shape, "first load, keyed", Job.MIRROR, true, Change.NONE, 4));
            if (shape == Shape.MIXED) {
                all.add(pair(shape, "SQL scan with an aggregate", Job.SQL_SCAN, false, Change.NONE, 2));
                all.add(pair(shape, "SQL copy, keyed", Job.SQL_COPY, true, Change.NONE, 1.8));
                all.add(pair(shape, "SQL copy, no key", Job.SQL_COPY, false, Change.NONE, 1.8));
                all.add(pair(shape, "first load, no key", Job.MIRROR, false, Change.NONE, 5));
                all.add(pair(shape, "first load, no key, with deletes", Job.MIRROR, false, Change.UPSERT, 4));
                all.add(pair(shape, "first load, no key, renamed columns", Job.MIRROR, false, Change.RENAME, 10));
                all.add(pair(shape, "first load, no key, older columns", Job.MIRROR, false, Change.EVOLVE, 10));
                all.add(pair(shape, "first load, no key, required columns", Job.MIRROR, false, Change.RELAX, 10));
                all.add(pair(
                        shape, "first load, no key, position deletes", Job.MIRROR, false, Change.DELETE_POSITIONS, 10));
                all.add(new Work(
                        Section.PAIRS,
                        shape,
                        "first load, no key, small files",
                        Job.MIRROR,
                        false,
                        Change.NONE,
                        Size.SMALL_FILES,
                        3));
                all.add(pair(
                        shape,
                        "catching up a 1% upsert, against a reload",
                        Job.MIRROR,
                        true,
                        Change.UPSERT_AFTER_LOAD,
                        10));
            }
        }
        for (Feature feature : Feature.values()) {
            all.add(new Work(
                    Section.FEATURES, Shape.MIXED, feature.title, Job.FEATURE, false, Change.NONE, Size.BASE, 1));
        }
        all.add(sync(Section.COMMAND, "keyed", true, Change.NONE, Size.BASE, 2.3));
        all.add(sync(Section.COMMAND, "no key", false, Change.NONE, Size.DOUBLE, 7));
        for (Size size : List.of(Size.TENFOLD, Size.SMALL_FILES)) {
            String table = size == Size.TENFOLD ? "10 x rows, " : "small files, ";
            all.add(sync(Section.GROWTH, table + "keyed", true, Change.NONE, size, 1.5));
            all.add(sync(Section.GROWTH, table + "no key", false, Change.NONE, size, 1.5));
            all.add(sync(Section.GROWTH, table + "no key, rewritten", false, Change.NONE_BUT_DECODED, size, 1.5));
        }
        all.add(orders(Section.FOLLOW, "small upserts", 1.25));
        all.add(orders(Section.LATENCY, "commit to visible", 3));
        return all;
    }

    /** Such as {@code pairs/MIXED/sink alone, keyed}. */
    String name() {
        return section.name().toLowerCase(Locale.ROOT) + "/" + (shape == null ? "ORDERS" : shape) + "/" + title;
    }

    long rows() {
        return size.rows(shape);
    }

    private static Work pair(Shape shape, String title, Job job, boolean keyed, Change change, double target) {
        return new Work(Section.PAIRS, shape, title, job, keyed, change, Size.BASE, target);
    }

    private static Work sync(Section section, String title, boolean keyed, Change change, Size size, double target) {
        return new Work(section, Shape.MIXED, title, Job.MIRROR, keyed, change, size, target);
    }

    /** These make a small table of their own, so they have no shape and no size. */
    private static Work orders(Section section, String title, double target) {
        return new Work(section, null, title, Job.MIRROR, true, Change.UPSERT, null, target);
    }
}

package dev.lakeferry.sync.internal.lineage;

import java.io.Serializable;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * What a file's name says of its rows, after the {@link Attempt}. All files with one label are a {@link FileGroup}.
 *
 * @param partition the id of the source partition
 * @param sources how many source files the rows are from
 * @param id that of the one source file, or a digest of the {@link SourceList}
 * @param whole whether the files hold every row of their sources in order, and deletion vectors hide the deleted ones
 * @param rows in all files of the group, which shows whether any is gone
 * @param live unless {@code whole}, a digest of the rows' positions in their sources; 0 if no delete applied to those
 * @param nonce tells two groups of the same rows apart
 */
@Internal
public record Label(long partition, int sources, UUID id, boolean whole, long rows, long live, int nonce)
        implements Serializable {
    private static final HexFormat HEX = HexFormat.of();
    private static final Pattern NAME = Pattern.compile(
            Attempt.MARK
                    + "\\w{12}-\\w{12}-p(\\p{XDigit}{16})-s(\\d{1,9})-(\\p{XDigit}{16})(\\p{XDigit}{16})-([wl])(\\d{1,18})-(\\p{XDigit}{1,16})-(\\p{XDigit}{8})-");

    /** Null for a file that another job or an earlier release wrote. */
    static @Nullable Label of(String fileName) {
        Matcher name = NAME.matcher(fileName);
        return !name.find()
                ? null
                : new Label(
                        HexFormat.fromHexDigitsToLong(name.group(1)),
                        Integer.parseInt(name.group(2)),
                        new UUID(
                                HexFormat.fromHexDigitsToLong(name.group(3)),
                                HexFormat.fromHexDigitsToLong(name.group(4))),
                        name.group(5).equals("w"),
                        Long.parseLong(name.group(6)),
                        HexFormat.fromHexDigitsToLong(name.group(7)),
                        HexFormat.fromHexDigits(name.group(8)));
    }

    String text() {
        return "p" + HEX.toHexDigits(partition) + "-s" + sources + "-"
                + id.toString().replace("-", "") + (whole ? "-w" : "-l") + rows + "-" + Long.toHexString(live) + "-"
                + HEX.toHexDigits(nonce) + "-";
    }
}

package dev.lakeferry.it.bench;

import java.math.BigDecimal;
import java.util.stream.LongStream;
import org.apache.flink.types.Row;

/** The query of the SQL scan, and a checksum of its result that can also be worked out from the generated rows. */
final class Aggregate {
    static final String SELECT = "SELECT c8, COUNT(*), SUM(c0), SUM(c7), SUM(CHAR_LENGTH(c9))";
    static final String REST = " WHERE c1 < 90 GROUP BY c8";

    private Aggregate() {}

    static long checksum(Row group) {
        return checksum(
                group.getFieldAs(0),
                group.<Long>getFieldAs(1),
                group.<Long>getFieldAs(2),
                group.getFieldAs(3),
                group.<Integer>getFieldAs(4));
    }

    static long expected(Shape shape, long rows) {
        return LongStream.range(0, rows)
                .mapToObj(number -> shape.row(number, rows, 0))
                .filter(row -> row.getInt(2) < 90)
                .mapToLong(row -> checksum(
                        row.getString(9).toString(),
                        1,
                        row.getLong(1),
                        row.getDecimal(8, 12, 2).toBigDecimal(),
                        row.getString(10).toString().length()))
                .sum();
    }

    /** It is linear, so the sum over the groups is that over the rows. */
    private static long checksum(String status, long count, long sum, BigDecimal price, long characters) {
        return status.hashCode()
                * (count + 31 * sum + 961 * price.movePointRight(2).longValueExact() + 29_791 * characters);
    }
}

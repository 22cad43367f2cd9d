package dev.lakeferry.source.internal.type;

import dev.lakeferry.common.Refusal;
import org.apache.flink.annotation.Internal;
import org.apache.iceberg.types.Type;

/** A column's type, or one of its values, cannot be read exactly. */
@Internal
public final class ColumnException extends Refusal {
    private static final long serialVersionUID = 1L;

    private final String column;
    private final String reason;
    private final String remedy;

    /** The reason is a clause with no full stop; the remedy is to leave the column out. */
    public ColumnException(String column, String reason) {
        this(column, reason, "Leave the column out with select(...) or --columns.");
    }

    public ColumnException(String column, String reason, String remedy) {
        this(column, "", reason, remedy);
    }

    private ColumnException(String column, String where, String reason, String remedy) {
        super("Cannot read column '%s'%s: %s. %s".formatted(column, where, reason, remedy));
        this.column = column;
        this.reason = reason;
        this.remedy = remedy;
    }

    /** For a type or a value in a file that the column's type cannot hold. */
    public static ColumnException holding(String column, Type type, String stored) {
        return new ColumnException(
                column,
                "its type is %s, but the file holds %s".formatted(type, stored),
                "Leave the column out with select(...) or --columns, or replace the file and read the table afresh (sync --resync).");
    }

    /** The same failure, naming where it was met. */
    public ColumnException in(String table, String file) {
        var named = new ColumnException(column, " of %s in file %s".formatted(table, file), reason, remedy);
        named.initCause(this);
        return named;
    }
}

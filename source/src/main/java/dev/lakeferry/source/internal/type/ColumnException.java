package dev.lakeferry.source.internal.type;

import dev.lakeferry.common.internal.Refusal;
import org.apache.flink.annotation.Internal;

/** A column's type, or one of its values, cannot be read exactly. */
@Internal
public final class ColumnException extends Refusal {
    private static final long serialVersionUID = 1L;

    /** The reason is a clause with no full stop; the remedy is to leave the column out. */
    public ColumnException(String column, String reason) {
        this(column, reason, "Leave the column out with select(...) or --columns.");
    }

    public ColumnException(String column, String reason, String remedy) {
        super("Cannot read column '%s': %s. %s".formatted(column, reason, remedy));
    }
}

package dev.lakeferry.sync.internal.where;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.ResolverStyle;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Types;

/** Reads a value in a condition as the type of the column that it is compared with. */
final class Values {
    private static final DateTimeFormatter MOMENT =
            DateTimeFormatter.ofPattern("uuuu-M-d[ H:mm[:ss]]").withResolverStyle(ResolverStyle.STRICT);
    private static final Pattern PARTS = Pattern.compile(
            "(?i)(\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?)(?:[ T]+(\\d\\d?:[\\d:]+)(\\.\\d{1,9})?)? *(Z|UTC|[-+][\\d:]+)?");

    private Values() {}

    /** A value that Iceberg converts to the column's type with no rounding. */
    static Object parse(String text, Types.NestedField field) {
        String value = text.strip();
        try {
            return switch (field.type().typeId()) {
                case STRING -> text;
                case BOOLEAN -> bool(value);
                case INTEGER, LONG -> (Object) new BigDecimal(value).longValueExact();
                case FLOAT -> (Object) new BigDecimal(value).floatValue();
                case DOUBLE -> (Object) new BigDecimal(value).doubleValue();
                case DECIMAL -> decimal(new BigDecimal(value), (Types.DecimalType) field.type());
                case UUID -> UUID.fromString(value);
                case DATE -> date(value);
                case TIME -> LocalTime.parse(value).toString();
                case TIMESTAMP -> timestamp(value, ((Types.TimestampType) field.type()).shouldAdjustToUTC(), 1_000);
                case TIMESTAMP_NANO ->
                    timestamp(value, ((Types.TimestampNanoType) field.type()).shouldAdjustToUTC(), 1);
                default -> throw new IllegalArgumentException("only IS NULL applies to that type");
            };
        } catch (NumberFormatException | ArithmeticException e) {
            throw refuse(text, field, "give a number that the type holds exactly", e);
        } catch (IllegalArgumentException | DateTimeException e) {
            throw refuse(text, field, String.valueOf(e.getMessage()), e);
        }
    }

    private static boolean bool(String value) {
        if (!value.matches("(?i)true|false")) {
            throw new IllegalArgumentException("give true or false");
        }
        return Boolean.parseBoolean(value);
    }

    private static BigDecimal decimal(BigDecimal value, Types.DecimalType type) {
        if (Math.abs((long) value.scale()) > 100) {
            throw new ArithmeticException();
        }
        return value.setScale(type.scale(), RoundingMode.UNNECESSARY);
    }

    private static String date(String value) {
        Matcher parts = parts(value);
        if (parts.group(2) != null || parts.group(4) != null) {
            throw new IllegalArgumentException("give a day with no time");
        }
        return local(parts).toLocalDate().toString();
    }

    private static String timestamp(String value, boolean zoned, int nanosPerUnit) {
        Matcher parts = parts(value);
        String zone = parts.group(4);
        if (zoned == (zone == null)) {
            throw new IllegalArgumentException(
                    zoned
                            ? "its time zone is unclear, so add Z or an offset such as +02:00"
                            : "the column has no time zone, so leave it out");
        }
        LocalDateTime local = local(parts);
        if (local.toLocalTime().toNanoOfDay() % nanosPerUnit != 0) {
            throw new IllegalArgumentException("the column holds only microseconds");
        }
        return zone == null
                ? local.toString()
                : local.atOffset(Character.isLetter(zone.charAt(0)) ? ZoneOffset.UTC : ZoneOffset.of(zone))
                        .toString();
    }

    private static Matcher parts(String value) {
        Matcher parts = PARTS.matcher(value);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "write the year first and use quotes, as in '2026-01-31' or '2026-01-31 08:00:00'");
        }
        return parts;
    }

    private static LocalDateTime local(Matcher parts) {
        String day = parts.group(1).replaceAll("[/.]", "-");
        String time = Objects.requireNonNullElse(parts.group(2), "0:00");
        int nanos = parts.group(3) == null
                ? 0
                : new BigDecimal(parts.group(3)).movePointRight(9).intValue();
        return LocalDateTime.parse(day + " " + time, MOMENT).withNano(nanos);
    }

    private static IllegalArgumentException refuse(String text, Types.NestedField field, String why, Exception cause) {
        return new IllegalArgumentException(
                "Cannot compare column '%s' of type %s with '%s': %s.".formatted(field.name(), field.type(), text, why),
                cause);
    }
}

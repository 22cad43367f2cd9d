package dev.lakeferry.common;

import java.io.IOException;
import java.io.UTFDataFormatException;
import org.apache.flink.annotation.Internal;

/** Decodes the encoding of {@link java.io.DataInput#readUTF}, without that method's limit of 64 KB. */
@Internal
public final class ModifiedUtf8 {
    private ModifiedUtf8() {}

    public static String decode(byte[] bytes) throws IOException {
        var text = new StringBuilder(bytes.length);
        int at = 0;
        while (at < bytes.length) {
            int unit = bytes[at++] & 0xff;
            int leadingOnes = Integer.numberOfLeadingZeros(~(unit << 24));
            if (leadingOnes == 1 || leadingOnes > 3) {
                throw malformed();
            }
            unit &= 0x7f >> leadingOnes;
            for (int i = 1; i < leadingOnes; i++) {
                if (at == bytes.length || (bytes[at] & 0xc0) != 0x80) {
                    throw malformed();
                }
                unit = (unit << 6) | (bytes[at++] & 0x3f);
            }
            text.append((char) unit);
        }
        return text.toString();
    }

    private static IOException malformed() {
        return new UTFDataFormatException("A string in it is malformed.");
    }
}

package dev.lakeferry.sql.internal.jar;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * The names that libraries have inside the SQL jar. It shares a class path with the stock connectors, which hold other
 * versions of them. Hadoop keeps its names, which its configuration files and file systems use, and so does Zstandard,
 * which has native code.
 */
final class Relocation {
    private static final String PREFIX = "dev.lakeferry.shaded.";

    private static final List<String> PACKAGES = List.of(
            "com.fasterxml",
            "com.github.benmanes",
            "dev.failsafe",
            "io.airlift",
            "org.apache.avro",
            "org.apache.commons.codec",
            "org.apache.commons.compress",
            "org.apache.commons.io",
            "org.apache.commons.lang3",
            "org.apache.commons.pool",
            "org.apache.hc",
            "org.apache.iceberg",
            "org.apache.orc",
            "org.apache.paimon",
            "org.apache.parquet",
            "org.locationtech",
            "org.objectweb",
            "org.roaringbitmap",
            "org.threeten",
            "shaded.parquet");

    /** The first belongs to the AWS SDK's jar, and the second to the Hadoop inside paimon-s3. The others are not loaded but stored: in Avro files, or in a Hive metastore. */
    private static final List<String> KEPT = List.of(
            "org.apache.iceberg.aws.shaded",
            "org.apache.paimon.fs.shade",
            "org.apache.iceberg.mr.hive",
            "org.apache.paimon.avro.generated",
            "org.apache.paimon.hive.PaimonSerDe",
            "org.apache.paimon.hive.PaimonStorageHandler",
            "org.apache.paimon.hive.mapred");

    /** Such a name, unless it continues a longer one, or is a setting's value in a message. */
    private static final Pattern NAME =
            Pattern.compile("(?<![a-z=])(?=[cdios])(?<!\\w[./])(?!%s)(?:%s([./])|org\\.apache\\.paimon$)"
                    .formatted(anyOf(KEPT), anyOf(PACKAGES)));

    /** Folders and files that the libraries find by name, and that the stock jars have too. */
    private static final Pattern RESOURCE = Pattern.compile(
            "^(/?(?:META-INF/)?)(paimon-codegen|paimon-plugin-s3|paimon-core\\.full-version|iceberg-build\\.properties)");

    private static final int UTF8 = 1;

    /** Most constants recur in many classes, and the pattern is slow. */
    private final Map<String, String> constants = new HashMap<>();

    /** Renames each class or package in a text, whether it is spelt with dots or with slashes. */
    static String text(String text) {
        if (text.indexOf('.') < 0 && text.indexOf('/') < 0) {
            return text;
        }
        return NAME.matcher(text)
                .replaceAll(name -> ("/".equals(name.group(1)) ? PREFIX.replace('.', '/') : PREFIX) + "$0");
    }

    /** The name that a class had before {@link #text}. */
    static String original(String className) {
        return className.startsWith(PREFIX) ? className.substring(PREFIX.length()) : className;
    }

    static String resource(String name) {
        return RESOURCE.matcher(name).replaceFirst("$1lakeferry-$2");
    }

    byte[] classFile(byte[] bytes) {
        var reader = new ClassReader(bytes);
        // Iceberg loads every class that a setting names through DynConstructors, DynClasses and the like.
        if (reader.getClassName().startsWith("org/apache/iceberg/common/Dyn")) {
            var writer = new ClassWriter(0);
            reader.accept(new ThroughPlugIns(writer), 0);
            return withNewNames(writer.toByteArray());
        }
        return withNewNames(bytes);
    }

    /** Every name and string of a class is a text in its constant pool, and nothing else depends on their lengths. */
    private byte[] withNewNames(byte[] bytes) {
        var reader = new ClassReader(bytes);
        var out = new ByteArrayOutputStream(2 * bytes.length);
        int copied = 0;
        for (int item = 1; item < reader.getItemCount(); item++) {
            int start = reader.getItem(item);
            if (start > 0 && bytes[start - 1] == UTF8) {
                int length = reader.readUnsignedShort(start);
                // As Latin-1, all other bytes pass unchanged.
                byte[] renamed = constants
                        .computeIfAbsent(
                                new String(bytes, start + 2, length, StandardCharsets.ISO_8859_1),
                                old -> resource(text(old)))
                        .getBytes(StandardCharsets.ISO_8859_1);
                if (renamed.length > 0xFFFF) {
                    throw new IllegalArgumentException("Cannot relocate %s: one of its constants grows too long."
                            .formatted(reader.getClassName()));
                }
                out.write(bytes, copied, start - copied);
                out.write(renamed.length >> 8);
                out.write(renamed.length);
                out.writeBytes(renamed);
                copied = start + 2 + length;
            }
        }
        out.write(bytes, copied, bytes.length - copied);
        return out.toByteArray();
    }

    private static String anyOf(List<String> names) {
        return "(?:" + String.join("|", names).replace(".", "[./]") + ")";
    }

    /** Replaces the calls of {@code Class.forName} with those of {@link PlugIns#forName}. */
    private static final class ThroughPlugIns extends ClassVisitor {
        ThroughPlugIns(ClassVisitor next) {
            super(Opcodes.ASM9, next);
        }

        @Override
        public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] exceptions) {
            return new MethodVisitor(api, super.visitMethod(access, name, type, signature, exceptions)) {
                @Override
                public void visitMethodInsn(
                        int opcode, String owner, String method, String descriptor, boolean ofInterface) {
                    boolean forName = owner.equals("java/lang/Class")
                            && method.equals("forName")
                            && Type.getArgumentCount(descriptor) == 3;
                    super.visitMethodInsn(
                            opcode,
                            forName ? Type.getInternalName(PlugIns.class) : owner,
                            method,
                            descriptor,
                            ofInterface);
                }
            };
        }
    }
}

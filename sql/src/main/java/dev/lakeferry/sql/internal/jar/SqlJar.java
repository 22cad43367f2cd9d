package dev.lakeferry.sql.internal.jar;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.flink.annotation.Internal;

/** Maven runs this to make {@code lakeferry-sql.jar} from its own class path, with the names of {@link Relocation}. */
@Internal
public final class SqlJar {
    /** Flink has the first two, and the others hold annotations. */
    private static final Pattern OMITTED_JARS = Pattern.compile(
            "(slf4j-api|snappy-java|jsr305|error_prone_annotations|jspecify|javax\\.annotation-api)-.*");

    private static final Pattern UNCHANGED_JARS = Pattern.compile("(hadoop-client|zstd-jni|commons-logging)-.*");

    /** From Flink's lib, the services of the JDK's interfaces would change the XML parser and the calendars of every job. */
    private static final Pattern OMITTED = Pattern.compile(
            "META-INF/(MANIFEST\\.MF|DEPENDENCIES|INDEX\\.LIST|jandex\\.idx|[^/]*\\.(SF|DSA|RSA)|(maven|versions|native-image)/.*|services/(javax?|sun)\\..*)|module-info\\.class");

    /** Paimon's copy is older than Iceberg's. */
    private static final Pattern ZSTD = Pattern.compile("com/github/luben/.*|\\w+/\\w+/libzstd-jni.*");

    /** Paimon loads each of these folders as a class path of its own. */
    private static final Pattern NESTED = Pattern.compile("(paimon-codegen|paimon-plugin-s3)/");

    private static final Pattern LEGAL = Pattern.compile("(META-INF/)?(LICENSE|NOTICE)(\\.\\w+)?");
    private static final String SERVICES = "META-INF/services/";

    private final ZipArchiveOutputStream out;
    private final Relocation relocation = new Relocation();
    private final Set<String> written = new HashSet<>();
    private final Map<String, Set<String>> services = new TreeMap<>();

    private SqlJar(ZipArchiveOutputStream out) {
        this.out = out;
    }

    /** Takes the path of the jar. */
    public static void main(String[] args) throws IOException {
        Path partial = Path.of(args[0] + ".part");
        try (var out = new ZipArchiveOutputStream(new BufferedOutputStream(Files.newOutputStream(partial), 1 << 20))) {
            out.setLevel(Deflater.BEST_SPEED);
            var jar = new SqlJar(out);
            jar.write("META-INF/MANIFEST.MF", bytes("Manifest-Version: 1.0\n"));
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                jar.add(Path.of(entry));
            }
            for (var service : jar.services.entrySet()) {
                jar.write(service.getKey(), bytes(String.join("\n", service.getValue()) + "\n"));
            }
        }
        Files.move(partial, Path.of(args[0]), StandardCopyOption.REPLACE_EXISTING);
    }

    private void add(Path source) throws IOException {
        String library = source.getFileName().toString().replaceFirst("\\.jar$", "");
        if (Files.isDirectory(source)) {
            try (Stream<Path> files = Files.walk(source)) {
                for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                    relocate(
                            "",
                            source.relativize(file).toString().replace(File.separatorChar, '/'),
                            Files.readAllBytes(file));
                }
            }
        } else if (!OMITTED_JARS.matcher(library).matches()) {
            try (ZipFile zip = ZipFile.builder()
                    .setPath(source)
                    .setIgnoreLocalFileHeader(true)
                    .get()) {
                for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
                    String name = entry.getName();
                    if (!entry.isDirectory()
                            && !OMITTED.matcher(name).matches()
                            && !(library.startsWith("paimon-bundle")
                                    && ZSTD.matcher(name).matches())) {
                        add(library, zip, entry);
                    }
                }
            }
        }
    }

    private void add(String library, ZipFile zip, ZipArchiveEntry entry) throws IOException {
        Matcher nested = NESTED.matcher(entry.getName());
        String folder = nested.lookingAt() ? Relocation.resource(nested.group()) : "";
        String name = folder.isEmpty() ? entry.getName() : entry.getName().substring(nested.end());
        if (!folder.isEmpty()) {
            write(folder, new byte[0]);
        }
        boolean changes = folder.isEmpty()
                ? !UNCHANGED_JARS.matcher(library).matches() || name.startsWith(SERVICES)
                : name.startsWith("org/apache/paimon/") || name.startsWith(SERVICES + "org.apache.paimon.");
        if (folder.isEmpty() && LEGAL.matcher(name).matches()) {
            copy("META-INF/licenses/%s/%s".formatted(library, name.replace("META-INF/", "")), zip, entry);
        } else if (changes) {
            try (InputStream in = zip.getInputStream(entry)) {
                relocate(folder, name, in.readAllBytes());
            }
        } else {
            copy(folder + name, zip, entry);
        }
    }

    private void relocate(String folder, String name, byte[] content) throws IOException {
        if (name.startsWith(SERVICES)) {
            new String(content, StandardCharsets.UTF_8)
                    .lines()
                    .map(line -> line.replaceFirst("#.*", "").strip())
                    .filter(line -> !line.isEmpty())
                    .map(Relocation::text)
                    .forEach(services.computeIfAbsent(
                            folder + SERVICES + Relocation.text(name.substring(SERVICES.length())),
                            unused -> new LinkedHashSet<>())::add);
        } else {
            write(
                    folder + Relocation.resource(Relocation.text(name)),
                    name.endsWith(".class") ? relocation.classFile(content) : content);
        }
    }

    /** Without inflating it. As on a class path, the first entry of a name wins. */
    private void copy(String name, ZipFile zip, ZipArchiveEntry from) throws IOException {
        if (written.add(name)) {
            ZipArchiveEntry entry = entry(name);
            entry.setMethod(from.getMethod());
            entry.setCrc(from.getCrc());
            entry.setSize(from.getSize());
            entry.setCompressedSize(from.getCompressedSize());
            try (InputStream raw = zip.getRawInputStream(from)) {
                out.addRawArchiveEntry(entry, raw);
            }
        }
    }

    private void write(String name, byte[] content) throws IOException {
        if (written.add(name)) {
            out.putArchiveEntry(entry(name));
            out.write(content);
            out.closeArchiveEntry();
        }
    }

    private static ZipArchiveEntry entry(String name) {
        var entry = new ZipArchiveEntry(name);
        // A fixed time, so that the same sources give the same jar.
        entry.setTime(Instant.parse("2020-01-01T00:00:00Z").toEpochMilli());
        return entry;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}

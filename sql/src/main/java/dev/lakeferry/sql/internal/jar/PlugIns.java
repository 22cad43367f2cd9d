package dev.lakeferry.sql.internal.jar;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;

/**
 * Finds the class that a setting such as {@code io-impl} or {@code catalog-impl} names, for the Iceberg inside the SQL
 * jar. One of Iceberg's own is found under its new name. A user's is relocated as it is loaded, so that it implements
 * this Iceberg's interfaces and not those of the stock connector.
 */
@Internal
public final class PlugIns {
    private static final ClassLoader JAR = PlugIns.class.getClassLoader();

    /** Iceberg registers these engines' readers if it finds them. Those of the stock connector are not for ours. */
    private static final Pattern ENGINES = Pattern.compile("org\\.apache\\.iceberg\\.(flink|spark|arrow)\\..*");

    /** A plug-in's jar may hold copies of these, whose types cross to other code. */
    private static final Pattern SHARED =
            Pattern.compile("(javax?|software\\.amazon|org\\.slf4j|org\\.apache\\.(hadoop|flink))\\..*");

    // Weak on both sides, since a job's class loader must be free to go.
    private static final Map<ClassLoader, WeakReference<Relocating>> LOADERS = new WeakHashMap<>();

    private PlugIns() {}

    /** Stands in for {@link Class#forName(String, boolean, ClassLoader)}. */
    public static Class<?> forName(String name, boolean initialize, @Nullable ClassLoader asked)
            throws ClassNotFoundException {
        String original = Relocation.original(name.strip());
        String relocated = Relocation.text(original);
        if ((!relocated.equals(original) && find(JAR, relocated) != null)
                || ENGINES.matcher(original).matches()) {
            return Class.forName(relocated, initialize, JAR);
        }
        // The plug-in may have come by ADD JAR while this jar is in lib.
        ClassLoader holder = Stream.of(asked, Thread.currentThread().getContextClassLoader(), JAR)
                .filter(loader -> loader != null && find(loader, original) != null)
                .findFirst()
                .orElseThrow(() -> new ClassNotFoundException(original));
        if (!extendsRelocated(holder, original)) {
            return Class.forName(original, initialize, holder);
        }
        Relocating loader = relocating(holder);
        loader.jars.add(jarOf(holder, original));
        return Class.forName(relocated, initialize, loader);
    }

    private static synchronized Relocating relocating(ClassLoader holder) {
        WeakReference<Relocating> known = LOADERS.get(holder);
        Relocating loader = known == null ? null : known.get();
        if (loader == null) {
            loader = new Relocating(holder);
            LOADERS.put(holder, new WeakReference<>(loader));
        }
        return loader;
    }

    private static boolean extendsRelocated(ClassLoader holder, String name) throws ClassNotFoundException {
        if (!Relocation.text(name).equals(name)) {
            return true;
        }
        if (SHARED.matcher(name).matches()) {
            return false;
        }
        var header = new ClassReader(read(holder, name));
        for (String parent : Stream.concat(Stream.of(header.getSuperName()), Stream.of(header.getInterfaces()))
                .toList()) {
            if (extendsRelocated(holder, parent.replace('/', '.'))) {
                return true;
            }
        }
        return false;
    }

    private static @Nullable URL find(ClassLoader loader, String name) {
        return loader.getResource(file(name));
    }

    private static String jarOf(ClassLoader loader, String name) {
        return String.valueOf(find(loader, name)).replace(file(name), "");
    }

    private static byte[] read(ClassLoader loader, String name) throws ClassNotFoundException {
        try (InputStream bytes = loader.getResourceAsStream(file(name))) {
            if (bytes == null) {
                throw new ClassNotFoundException(name);
            }
            return bytes.readAllBytes();
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private static String file(String name) {
        return name.replace('.', '/') + ".class";
    }

    /** Loads the classes of the plug-ins' jars anew, and those parts of the relocated libraries that the SQL jar lacks. */
    private static final class Relocating extends ClassLoader {
        private final Set<String> jars = ConcurrentHashMap.newKeySet();

        Relocating(ClassLoader holder) {
            super(holder);
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            String original = Relocation.original(name);
            if (!original.equals(name) && find(JAR, name) != null) {
                return JAR.loadClass(name);
            }
            if (original.equals(name)
                    && (SHARED.matcher(name).matches()
                            || !(jars.contains(jarOf(getParent(), name)) || extendsRelocated(getParent(), name)))) {
                return getParent().loadClass(name);
            }
            byte[] bytes = new Relocation().classFile(read(getParent(), original));
            return defineClass(name, bytes, 0, bytes.length);
        }
    }
}

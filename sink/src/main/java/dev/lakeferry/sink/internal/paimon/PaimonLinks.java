package dev.lakeferry.sink.internal.paimon;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;

/**
 * Finds what the sink's classes use of Paimon and the Paimon on the classpath lacks. The JVM would find it too, but only
 * when the line runs, which may be at a restore months later. So this reads the classes' constant pools.
 */
final class PaimonLinks {
    private static final String OURS = "dev.lakeferry.sink.";
    // Taken from a class, so that it holds in a jar that relocates Paimon.
    private static final String PAIMON = Snapshot.class.getPackageName() + ".";
    private static final ClassLoader LOADER = PaimonLinks.class.getClassLoader();

    // The tags of constants, from section 4.4 of the JVM's specification.
    private static final int TEXT = 1;
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;

    /** A constant is a text, or points at one or two others. */
    private record Constant(int tag, String text, int first, int second) {}

    private PaimonLinks() {}

    /** The first class or member that is missing, for {@code root} and the classes that it leads to and {@code follow} admits. */
    static Optional<String> missing(String root, Predicate<String> follow) {
        Set<String> seen = new HashSet<>(Set.of(root));
        Deque<String> left = new ArrayDeque<>(seen);
        while (!left.isEmpty()) {
            String user = left.remove();
            List<Constant> pool = constants(user);
            for (Constant constant : pool) {
                String type = constant.tag() == CLASS ? className(pool, constant) : "";
                if (type.startsWith(OURS) && follow.test(type) && seen.add(type)) {
                    left.add(type);
                }
            }
            Optional<String> missing = pool.stream()
                    .flatMap(constant -> missing(pool, constant).stream())
                    .findFirst()
                    .or(() -> unimplemented(user));
            if (missing.isPresent()) {
                return missing;
            }
        }
        return Optional.empty();
    }

    private static Optional<String> missing(List<Constant> pool, Constant constant) {
        boolean member = Set.of(FIELD, METHOD, INTERFACE_METHOD).contains(constant.tag());
        if (!member && constant.tag() != CLASS) {
            return Optional.empty();
        }
        String owner = className(pool, member ? pool.get(constant.first()) : constant);
        if (!owner.startsWith(PAIMON)) {
            return Optional.empty();
        }
        String wanted = owner;
        try {
            Class<?> type = Class.forName(owner, false, LOADER);
            if (member) {
                Constant signature = pool.get(constant.second());
                String name = pool.get(signature.first()).text();
                wanted = owner + "." + name;
                resolve(type, constant.tag(), name, pool.get(signature.second()).text());
            }
            return Optional.empty();
        } catch (IllegalAccessException e) {
            // It is there, but static or protected.
            return e.getCause() instanceof LinkageError cause && !(cause instanceof IncompatibleClassChangeError)
                    ? Optional.of(wanted)
                    : Optional.empty();
        } catch (ReflectiveOperationException | TypeNotPresentException | LinkageError e) {
            return Optional.of(wanted);
        }
    }

    private static void resolve(Class<?> owner, int tag, String name, String descriptor)
            throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType type = MethodType.fromMethodDescriptorString(tag == FIELD ? "()" + descriptor : descriptor, LOADER);
        if (tag == FIELD) {
            lookup.findGetter(owner, name, type.returnType());
        } else if (name.equals("<init>")) {
            lookup.findConstructor(owner, type);
        } else {
            lookup.findVirtual(owner, name, type);
        }
    }

    /** A method that one of Paimon's interfaces has gained. */
    private static Optional<String> unimplemented(String ours) {
        try {
            Class<?> type = Class.forName(ours, false, LOADER);
            if (Modifier.isAbstract(type.getModifiers())
                    || Stream.concat(Stream.of(type.getSuperclass()), Stream.of(type.getInterfaces()))
                            .noneMatch(parent -> parent.getName().startsWith(PAIMON))) {
                return Optional.empty();
            }
            return Stream.of(type.getMethods())
                    .filter(method -> Modifier.isAbstract(method.getModifiers()))
                    .map(method -> method.getDeclaringClass().getName() + " without " + method.getName())
                    .findFirst();
        } catch (ClassNotFoundException | LinkageError e) {
            return Optional.of("the types that %s extends".formatted(ours));
        }
    }

    private static String className(List<Constant> pool, Constant type) {
        return pool.get(type.first()).text().replace('/', '.');
    }

    private static List<Constant> constants(String type) {
        try (InputStream bytes = LOADER.getResourceAsStream(type.replace('.', '/') + ".class")) {
            if (bytes == null) {
                return List.of();
            }
            var in = new DataInputStream(new ByteArrayInputStream(bytes.readAllBytes()));
            in.skipNBytes(8);
            int count = in.readUnsignedShort();
            var unused = new Constant(0, "", 0, 0);
            List<Constant> pool = new ArrayList<>(List.of(unused));
            while (pool.size() < count) {
                int tag = in.readUnsignedByte();
                switch (tag) {
                    case TEXT -> pool.add(new Constant(tag, in.readUTF(), 0, 0));
                    case CLASS, 8, 16, 19, 20 -> pool.add(new Constant(tag, "", in.readUnsignedShort(), 0));
                    case 15 -> pool.add(new Constant(tag, "", in.readUnsignedByte(), in.readUnsignedShort()));
                    // A long or a double takes two places.
                    case 5, 6 -> {
                        in.skipNBytes(8);
                        pool.addAll(List.of(unused, unused));
                    }
                    default -> pool.add(new Constant(tag, "", in.readUnsignedShort(), in.readUnsignedShort()));
                }
            }
            return pool;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

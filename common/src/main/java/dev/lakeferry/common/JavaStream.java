package dev.lakeferry.common;

import static java.io.ObjectStreamConstants.SC_BLOCK_DATA;
import static java.io.ObjectStreamConstants.SC_EXTERNALIZABLE;
import static java.io.ObjectStreamConstants.SC_WRITE_METHOD;
import static java.io.ObjectStreamConstants.STREAM_MAGIC;
import static java.io.ObjectStreamConstants.STREAM_VERSION;
import static java.io.ObjectStreamConstants.TC_ARRAY;
import static java.io.ObjectStreamConstants.TC_BLOCKDATA;
import static java.io.ObjectStreamConstants.TC_BLOCKDATALONG;
import static java.io.ObjectStreamConstants.TC_CLASS;
import static java.io.ObjectStreamConstants.TC_CLASSDESC;
import static java.io.ObjectStreamConstants.TC_ENDBLOCKDATA;
import static java.io.ObjectStreamConstants.TC_ENUM;
import static java.io.ObjectStreamConstants.TC_LONGSTRING;
import static java.io.ObjectStreamConstants.TC_NULL;
import static java.io.ObjectStreamConstants.TC_OBJECT;
import static java.io.ObjectStreamConstants.TC_REFERENCE;
import static java.io.ObjectStreamConstants.TC_STRING;
import static java.io.ObjectStreamConstants.baseWireHandle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Parses a Java serialisation stream into {@link JavaObject}s. Class names stay text, so nothing is loaded or run, and
 * a class's serialVersionUID does not matter. What a class writes beyond its fields is passed over.
 */
@Internal
public final class JavaStream {
    private static final int MAX_DEPTH = 200;
    private static final int MAX_HIERARCHY = 16;
    private static final int MAX_VALUES = 4_000_000;
    private static final Set<String> BOXES =
            Set.of("java.lang.Boolean", "java.lang.Integer", "java.lang.Long", "java.lang.Float", "java.lang.Double");

    private record Field(char type, String name) {}

    private record Layer(int flags, List<Field> fields) {}

    /** A class, with its layers from the topmost serialisable superclass down. */
    private record Descriptor(String name, List<Layer> layers) {}

    private final StateReader in;
    private final List<@Nullable Object> handles = new ArrayList<>();
    private int depth;
    private int values;

    private JavaStream(StateReader in) {
        this.in = in;
    }

    /** Reads a stream that holds one object, or null, and takes up all the bytes that are left. */
    public static @Nullable JavaObject parse(StateReader in) throws IOException {
        if (in.readShort() != STREAM_MAGIC || in.readShort() != STREAM_VERSION) {
            throw damaged("no header");
        }
        Object root = new JavaStream(in).read(in.readByte());
        if (in.available() > 0 || (root != null && !(root instanceof JavaObject))) {
            throw damaged("something other than one object");
        }
        return (JavaObject) root;
    }

    private @Nullable Object read(byte tag) throws IOException {
        if (++depth > MAX_DEPTH) {
            throw damaged("objects nested more than " + MAX_DEPTH + " deep");
        }
        count();
        Object value =
                switch (tag) {
                    case TC_NULL -> null;
                    case TC_REFERENCE -> reference();
                    case TC_STRING -> remember(in.readUTF());
                    case TC_LONGSTRING -> remember(longString());
                    case TC_CLASSDESC -> newDescriptor();
                    case TC_CLASS -> remember(descriptor().name());
                    case TC_ENUM -> constant();
                    case TC_ARRAY -> array();
                    case TC_OBJECT -> object();
                    default -> throw damaged("the unknown tag " + tag);
                };
        depth--;
        return value;
    }

    private void count() throws IOException {
        if (++values > MAX_VALUES) {
            throw damaged("more than " + MAX_VALUES + " values");
        }
    }

    private <T> T remember(T value) {
        handles.add(value);
        return value;
    }

    private int reserve() {
        handles.add(null);
        return handles.size() - 1;
    }

    private Object reference() throws IOException {
        int handle = in.readInt() - baseWireHandle;
        Object value = handle >= 0 && handle < handles.size() ? handles.get(handle) : null;
        if (value == null) {
            throw damaged("a reference to nothing");
        }
        return value;
    }

    private String longString() throws IOException {
        if (in.readInt() != 0) {
            throw damaged("a string of over 4 GB");
        }
        return ModifiedUtf8.decode(in.readBlob());
    }

    private Descriptor descriptor() throws IOException {
        if (read(in.readByte()) instanceof Descriptor descriptor) {
            return descriptor;
        }
        throw damaged("an object with no class");
    }

    private Descriptor newDescriptor() throws IOException {
        String name = in.readUTF();
        in.readLong();
        int handle = reserve();
        int flags = in.readByte();
        List<Field> fields = new ArrayList<>();
        for (int left = in.readShort(); left > 0; left--) {
            count();
            var field = new Field((char) in.readByte(), in.readUTF());
            if (field.type() == 'L' || field.type() == '[') {
                read(in.readByte());
            }
            fields.add(field);
        }
        skipCustomData();
        List<Layer> layers = new ArrayList<>();
        if (read(in.readByte()) instanceof Descriptor parent && (flags & SC_EXTERNALIZABLE) == 0) {
            layers.addAll(parent.layers());
        }
        layers.add(new Layer(flags, fields));
        if (layers.size() > MAX_HIERARCHY) {
            throw damaged("a class with more than " + MAX_HIERARCHY + " superclasses");
        }
        var descriptor = new Descriptor(name, layers);
        handles.set(handle, descriptor);
        return descriptor;
    }

    private String constant() throws IOException {
        descriptor();
        int handle = reserve();
        if (read(in.readByte()) instanceof String name) {
            handles.set(handle, name);
            return name;
        }
        throw damaged("an enum constant with no name");
    }

    private Object array() throws IOException {
        String name = descriptor().name();
        if (name.equals("[B")) {
            return remember(in.readBlob());
        }
        int size = in.readInt();
        if (name.length() < 2 || size < 0) {
            throw damaged("an array with no type or size");
        }
        List<@Nullable Object> elements = remember(new ArrayList<>());
        for (int i = 0; i < size; i++) {
            elements.add(value(name.charAt(1)));
        }
        return elements;
    }

    private Object object() throws IOException {
        Descriptor descriptor = descriptor();
        int handle = handles.size();
        JavaObject object = remember(new JavaObject(descriptor.name()));
        for (Layer layer : descriptor.layers()) {
            for (Field field : layer.fields()) {
                object.put(field.name(), value(field.type()));
            }
            if ((layer.flags() & (SC_WRITE_METHOD | SC_BLOCK_DATA)) != 0) {
                skipCustomData();
            }
        }
        if (!BOXES.contains(descriptor.name())) {
            return object;
        }
        Object boxed = object.get("value", Object.class);
        handles.set(handle, boxed);
        return boxed;
    }

    private @Nullable Object value(char type) throws IOException {
        if (type == 'L' || type == '[') {
            return read(in.readByte());
        }
        count();
        return switch (type) {
            case 'Z' -> in.readBoolean();
            case 'B' -> in.readByte();
            case 'C' -> in.readChar();
            case 'S' -> in.readShort();
            case 'I' -> in.readInt();
            case 'J' -> in.readLong();
            case 'F' -> in.readFloat();
            case 'D' -> in.readDouble();
            default -> throw damaged("a field of an unknown type");
        };
    }

    private void skipCustomData() throws IOException {
        for (byte tag = in.readByte(); tag != TC_ENDBLOCKDATA; tag = in.readByte()) {
            switch (tag) {
                case TC_BLOCKDATA -> in.skipBytesToRead(in.readUnsignedByte());
                case TC_BLOCKDATALONG -> in.readBlob();
                default -> read(tag);
            }
        }
    }

    private static IOException damaged(String found) {
        return new IOException("A Java-serialised value in it has " + found + ".");
    }
}

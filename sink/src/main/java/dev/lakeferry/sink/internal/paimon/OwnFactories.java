package dev.lakeferry.sink.internal.paimon;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.paimon.factories.Factory;
import org.apache.paimon.factories.FactoryUtil;
import org.apache.paimon.factories.FormatFactoryUtil;
import org.apache.paimon.fileindex.FileIndexerFactoryUtils;
import org.apache.paimon.format.FileFormatFactory;
import org.apache.paimon.globalindex.GlobalIndexerFactoryUtils;
import org.apache.paimon.shade.caffeine2.com.github.benmanes.caffeine.cache.Cache;
import org.slf4j.LoggerFactory;

/**
 * Lets the Paimon in a job's jar run with paimon-flink in Flink's {@code lib}. Paimon would find that jar's factories
 * too, which implement another copy of its interfaces, and fail. So this finds the factories first, in the job's own
 * jars, and puts them into Paimon's caches.
 */
@Internal
public final class OwnFactories {
    private static final ClassLoader PAIMON = Factory.class.getClassLoader();

    // Paimon's caches hold their values softly, so these references keep them there.
    private static final List<Factory> FACTORIES = FactoryUtil.discoverFactories(new OwnJars(), Factory.class);
    private static final List<FileFormatFactory> FORMATS =
            FactoryUtil.discoverFactories(new OwnJars(), FileFormatFactory.class);

    private OwnFactories() {}

    /** To be called before any table or catalog is opened. */
    @SuppressWarnings("try")
    public static void install() {
        try (var ignored = TemporaryClassLoaderContext.of(new OwnJars())) {
            cache(FactoryUtil.class).put(PAIMON, FACTORIES);
            cache(FormatFactoryUtil.class).put(PAIMON, FORMATS);
            // These two search the context class loader, once, as they are initialized.
            Class.forName(FileIndexerFactoryUtils.class.getName(), true, PAIMON);
            Class.forName(GlobalIndexerFactoryUtils.class.getName(), true, PAIMON);
        } catch (ReflectiveOperationException | LinkageError e) {
            LoggerFactory.getLogger(OwnFactories.class)
                    .warn("Cannot keep this version of Paimon apart from a paimon-flink in Flink's lib.", e);
        }
    }

    @SuppressWarnings("unchecked")
    private static Cache<ClassLoader, List<?>> cache(Class<?> holder) throws ReflectiveOperationException {
        Field field = holder.getDeclaredField("FACTORIES");
        field.setAccessible(true);
        return (Cache<ClassLoader, List<?>>) field.get(null);
    }

    /** Paimon's class loader, without the service files of its parent. */
    private static final class OwnJars extends ClassLoader {
        OwnJars() {
            super(PAIMON);
        }

        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            List<URL> found = Collections.list(PAIMON.getResources(name));
            if (PAIMON.getParent() != null) {
                // One for one, as a jar may be in both places. URL.equals would look up hosts.
                List<String> inherited =
                        new ArrayList<>(Collections.list(PAIMON.getParent().getResources(name)).stream()
                                .map(URL::toString)
                                .toList());
                found.removeIf(url -> inherited.remove(url.toString()));
            }
            return Collections.enumeration(found);
        }
    }
}

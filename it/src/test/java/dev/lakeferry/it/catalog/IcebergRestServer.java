package dev.lakeferry.it.catalog;

import dev.lakeferry.source.testing.TestTable;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/** Iceberg's own REST catalog on loopback, over a JDBC catalog. It demands a token, and vends the store's settings. */
public final class IcebergRestServer implements AutoCloseable {
    public static final String TOKEN = "planted-secret-catalog-token";

    private final JdbcCatalog backend = new JdbcCatalog();
    private final Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

    private volatile Supplier<Map<String, String>> vending;
    private volatile String token = TOKEN;
    private volatile boolean down;
    private final AtomicInteger refusedTokenRequests = new AtomicInteger();

    public IcebergRestServer(Path folder) throws Exception {
        this(folder, folder.resolve("iceberg").toString(), Map.of());
    }

    public IcebergRestServer(Path folder, String warehouse, Map<String, String> vended) throws Exception {
        vending = () -> vended;
        Map<String, String> settings = new HashMap<>(vended);
        settings.put("uri", "jdbc:sqlite:" + folder.resolve("iceberg.db") + "?busy_timeout=60000");
        settings.put("warehouse", warehouse);
        backend.setConf(new Configuration());
        backend.initialize("default", settings);
        var context = new ServletContextHandler();
        context.addServlet(new ServletHolder(new RESTCatalogServlet(new Vending(backend, () -> vending.get()))), "/*");
        Filter guard = (request, response, chain) -> {
            String given = ((HttpServletRequest) request).getHeader("Authorization");
            boolean wantsToken = ((HttpServletRequest) request).getRequestURI().endsWith("/oauth/tokens");
            if (down) {
                refusedTokenRequests.addAndGet(wantsToken ? 1 : 0);
                ((HttpServletResponse) response).setStatus(500);
            } else if (wantsToken) {
                response.getWriter()
                        .printf("{\"access_token\":\"%s\",\"token_type\":\"bearer\",\"expires_in\":1}", token);
            } else if (("Bearer " + token).equals(given)) {
                chain.doFilter(request, response);
            } else {
                // Careless servers repeat what they were sent.
                ((HttpServletResponse) response).setStatus(401);
                response.getWriter()
                        .printf(
                                "{\"error\":{\"message\":\"%s is wrong\",\"type\":\"NotAuthorizedException\",\"code\":401}}",
                                given);
            }
        };
        context.addFilter(guard, "/*", EnumSet.of(DispatcherType.REQUEST));
        server.setHandler(context);
        server.start();
    }

    public int port() {
        return ((ServerConnector) server.getConnectors()[0]).getLocalPort();
    }

    public String uri() {
        return "http://127.0.0.1:" + port();
    }

    /** The catalog behind the server, for writers. */
    JdbcCatalog backend() {
        return backend;
    }

    /** From now on, each load of a table is given these settings anew. */
    public void vend(Supplier<Map<String, String>> settings) {
        vending = settings;
    }

    /** Answers 500 to everything, until {@link #comeBack}. */
    void goDown() {
        down = true;
    }

    int refusedTokenRequests() {
        return refusedTokenRequests.get();
    }

    /** The tokens from before the outage have expired. */
    void comeBack() {
        token = TOKEN + "-" + UUID.randomUUID();
        down = false;
    }

    /** Makes {@code shop.NAME}, with no rows. */
    public TestTable create(String name, Schema columns) {
        return new TestTable(backend.createTable(TableIdentifier.of("shop", name), columns));
    }

    /** Makes {@code shop.NAME}, with 100 orders. */
    public TestTable orders(String name) {
        var orders = create(name, TestTable.ORDERS);
        orders.append(0, 100);
        return orders;
    }

    @Override
    public void close() throws Exception {
        server.stop();
        backend.close();
    }

    private static final class Vending extends RESTCatalogAdapter {
        private final Supplier<Map<String, String>> vended;

        Vending(JdbcCatalog backend, Supplier<Map<String, String>> vended) {
            super(backend);
            this.vended = vended;
        }

        @Override
        protected <T extends RESTResponse> T execute(
                HTTPRequest request,
                Class<T> type,
                Consumer<ErrorResponse> errors,
                Consumer<Map<String, String>> headers) {
            T response = super.execute(request, type, errors, headers);
            return response instanceof LoadTableResponse loaded
                    ? type.cast(LoadTableResponse.builder()
                            .withTableMetadata(loaded.tableMetadata())
                            .addAllConfig(vended.get())
                            .build())
                    : response;
        }
    }
}

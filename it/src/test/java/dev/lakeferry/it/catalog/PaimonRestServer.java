package dev.lakeferry.it.catalog;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.FileSystemCatalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.rest.RESTApi;
import org.apache.paimon.rest.requests.AlterTableRequest;
import org.apache.paimon.rest.requests.CommitTableRequest;
import org.apache.paimon.rest.requests.CreateDatabaseRequest;
import org.apache.paimon.rest.requests.CreateTableRequest;
import org.apache.paimon.table.FileStoreTable;

/** As much of Paimon's REST protocol as a writer uses, over a warehouse folder. Paimon publishes no server. */
public final class PaimonRestServer implements AutoCloseable {
    static final String TOKEN = "planted-secret-paimon-token";
    private static final Pattern TABLE = Pattern.compile(".*/databases/([^/]+)/tables/([^/]+)(.*)");

    private record Reply(int status, Object body) {}

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final AtomicInteger commits = new AtomicInteger();
    private final FileSystemCatalog warehouse;

    public PaimonRestServer(Path folder) throws IOException {
        warehouse = new FileSystemCatalog(LocalFileIO.create(), new org.apache.paimon.fs.Path(folder.toString()));
        server.createContext("/", exchange -> {
            Reply reply;
            try {
                reply = answer(exchange);
            } catch (Catalog.TableNotExistException e) {
                reply = missing("TABLE");
            } catch (Exception e) {
                reply = new Reply(400, Map.of("message", e.toString(), "code", 400));
            }
            byte[] body = RESTApi.toJson(reply.body()).getBytes(StandardCharsets.UTF_8);
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
    }

    public Map<String, String> options() {
        return Map.of(
                "metastore", "rest",
                "uri", "http://127.0.0.1:" + server.getAddress().getPort(),
                "warehouse", "lake",
                "token.provider", "bear",
                "token", TOKEN);
    }

    int commits() {
        return commits.get();
    }

    private Reply answer(HttpExchange exchange) throws Exception {
        String path = exchange.getRequestURI().getPath();
        String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
        if (!("Bearer " + TOKEN).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            return new Reply(401, Map.of("message", "wrong token", "code", 401));
        }
        Matcher table = TABLE.matcher(path);
        if (table.matches()) {
            return answer(Identifier.create(table.group(1), table.group(2)), table.group(3), body);
        }
        if (path.endsWith("/config")) {
            return new Reply(200, Map.of("defaults", Map.of("prefix", "lake"), "overrides", Map.of()));
        }
        if (path.matches(".*/databases/[^/]+")) {
            String database = path.substring(path.lastIndexOf('/') + 1);
            return warehouse.listDatabases().contains(database)
                    ? new Reply(200, Map.of("name", database, "options", Map.of()))
                    : missing("DATABASE");
        }
        if (path.endsWith("/databases")) {
            warehouse.createDatabase(
                    RESTApi.fromJson(body, CreateDatabaseRequest.class).getName(), true);
        } else {
            CreateTableRequest request = RESTApi.fromJson(body, CreateTableRequest.class);
            warehouse.createTable(request.getIdentifier(), request.getSchema(), false);
        }
        return new Reply(200, Map.of());
    }

    private Reply answer(Identifier name, String part, String body) throws Exception {
        if (part.isEmpty() && !body.isEmpty()) {
            warehouse.alterTable(
                    name, RESTApi.fromJson(body, AlterTableRequest.class).getChanges(), false);
        }
        var table = (FileStoreTable) warehouse.getTable(name);
        Snapshot latest = table.snapshotManager().latestSnapshot();
        return switch (part) {
            case "" ->
                new Reply(
                        200,
                        Map.of(
                                "id", "id-of-" + name.getFullName(),
                                "name", name.getTableName(),
                                "path", table.location().toString(),
                                "isExternal", false,
                                "schemaId", table.schema().id(),
                                "schema", table.schema().toSchema()));
            case "/snapshot" ->
                latest == null ? missing("SNAPSHOT") : new Reply(200, Map.of("snapshot", Map.of("snapshot", latest)));
            case "/commit" -> {
                Snapshot next = RESTApi.fromJson(body, CommitTableRequest.class).getSnapshot();
                commits.incrementAndGet();
                boolean won =
                        table.fileIO().tryToWriteAtomic(table.snapshotManager().snapshotPath(next.id()), next.toJson());
                yield new Reply(200, Map.of("success", won));
            }
            default -> throw new UnsupportedOperationException(part);
        };
    }

    private static Reply missing(String type) {
        return new Reply(404, Map.of("message", "not found", "resourceType", type, "resourceName", "", "code", 404));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

package dev.lakeferry.it.deployment;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** Ports and HTTP calls for the servers that the tests start. */
final class Loopback {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    // Below the range from which outgoing connections take theirs, so that none is taken before its server binds it.
    private static final AtomicInteger NEXT = new AtomicInteger(20_000 + 1_000 * Tools.FORK);

    private Loopback() {}

    static int freePort() throws IOException {
        while (true) {
            try (var socket = new ServerSocket(NEXT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (BindException taken) {
                // Another program has it: try the next.
            }
        }
    }

    static String get(int port, String path) throws IOException, InterruptedException {
        return send(port, path, HttpRequest.newBuilder());
    }

    static String post(int port, String path, String body) throws IOException, InterruptedException {
        return send(port, path, HttpRequest.newBuilder().POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    private static String send(int port, String path, HttpRequest.Builder request)
            throws IOException, InterruptedException {
        request.uri(URI.create("http://127.0.0.1:" + port + path)).timeout(Duration.ofMinutes(5));
        HttpResponse<String> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 300) {
            throw new IOException(path + ": " + response.statusCode() + " " + response.body());
        }
        return response.body();
    }
}

package dev.lakeferry.it.deployment;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.util.IOUtils;

/** Passes connections on to a port on loopback. It counts HTTP requests, can delay each, and drops all during an outage. */
public final class Relay implements AutoCloseable {
    private static final Pattern REQUEST = Pattern.compile("(GET|HEAD|PUT|POST|DELETE) /\\S* HTTP/1");
    private static final int LONGEST_HEAD = 4096;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new ArrayList<>();
    private final Queue<String> requests = new ConcurrentLinkedQueue<>();
    private final Duration delay;
    private boolean down;

    Relay(int port) throws IOException {
        this(port, Duration.ZERO);
    }

    public Relay(int port, Duration delay) throws IOException {
        this.delay = delay;
        threads.execute(() -> {
            try {
                while (true) {
                    join(listener.accept(), port);
                }
            } catch (IOException closed) {
                cut();
            }
        });
    }

    /** The start of each request since the last call, with its headers. */
    public List<String> takeRequests() {
        return Stream.generate(requests::poll).takeWhile(Objects::nonNull).toList();
    }

    public int port() {
        return listener.getLocalPort();
    }

    synchronized void cut() {
        down = true;
        IOUtils.closeAllQuietly(sockets);
        sockets.clear();
    }

    synchronized void mend() {
        down = false;
    }

    private synchronized void join(Socket client, int port) throws IOException {
        if (down) {
            client.close();
            return;
        }
        var server = new Socket(InetAddress.getLoopbackAddress(), port);
        sockets.addAll(List.of(client, server));
        threads.execute(() -> pump(client, server));
        threads.execute(() -> pump(server, client));
    }

    /** A client waits for the answer to one request before it sends the next, so each starts a read. */
    private void pump(Socket from, Socket to) {
        try {
            to.setTcpNoDelay(true);
            byte[] bytes = new byte[1 << 18];
            for (int count; (count = from.getInputStream().read(bytes)) >= 0; ) {
                String head = new String(bytes, 0, Math.min(count, LONGEST_HEAD), StandardCharsets.ISO_8859_1);
                if (REQUEST.matcher(head).lookingAt()) {
                    requests.add(head);
                    Thread.sleep(delay.toMillis());
                }
                to.getOutputStream().write(bytes, 0, count);
            }
            to.shutdownOutput();
        } catch (IOException | InterruptedException dropped) {
            IOUtils.closeAllQuietly(from, to);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdown();
    }
}

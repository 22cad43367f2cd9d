package dev.lakeferry.it.deployment;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.flink.util.IOUtils;

/** Passes connections on to a port on loopback, and drops them all during an outage. */
final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new ArrayList<>();
    private boolean down;

    Relay(int port) throws IOException {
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

    int port() {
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

    private static void pump(Socket from, Socket to) {
        try {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
            to.shutdownOutput();
        } catch (IOException dropped) {
            IOUtils.closeAllQuietly(from, to);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdown();
    }
}

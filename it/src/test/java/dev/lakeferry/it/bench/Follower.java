package dev.lakeferry.it.bench;

import dev.lakeferry.app.cli.Lakeferry;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Scanner;

/** Runs the command line that it is given, and answers each line of input with its live heap. */
public final class Follower {
    private Follower() {}

    public static void main(String[] args) {
        // Nobody reads the output between requests, so progress lines would fill the pipe.
        var silent = new PrintWriter(Writer.nullWriter());
        new Thread(() -> System.exit(Lakeferry.commandLine(true).setOut(silent).execute(args))).start();
        for (var input = new Scanner(System.in, StandardCharsets.UTF_8); input.hasNextLine(); input.nextLine()) {
            Contender.reply(LiveHeap.collect());
        }
        System.exit(0);
    }
}

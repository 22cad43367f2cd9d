package dev.lakeferry.it.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the code that the README and the pages under {@code docs} show. A page is named by its path in the checkout. */
public final class Manual {
    /** The source in every example. */
    public static final String FROM = "/lake/shop/orders";
    /** The target in every example. */
    public static final String TO = "/warehouse/shop.db/orders";

    private static final Path ROOT = Path.of(System.getProperty("lakeferry.root"));
    private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(\\w*)\\n(.*?)\\n *```$");
    private static final Pattern COMMAND =
            Pattern.compile("(?:^|[ /])(?:lakeferry|lakeferry\\.jar|dev\\.lakeferry\\.app\\.ClusterMain) +([^#|]+)");
    private static final Pattern MENTION = Pattern.compile("`(?:\\./)?lakeferry\\s+([^`]+)`");
    private static final Pattern WORD = Pattern.compile("(?:[^\\s'\"]|'[^']*'|\"[^\"]*\")+");

    private Manual() {}

    static List<String> pages() throws IOException {
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(Stream.of("README.md"), docs.map(page -> "docs/" + page.getFileName()))
                    .filter(page -> page.endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    /** The text of each block in a language that matches the pattern. */
    public static List<String> blocks(String page, String languages) {
        return BLOCK.matcher(text(page))
                .results()
                .filter(block -> block.group(1).matches(languages))
                .map(block -> block.group(2).stripIndent())
                .toList();
    }

    /** The arguments of each {@code lakeferry} command in a block, whichever launcher starts it. */
    public static List<List<String>> commands(String page) {
        return Stream.concat(
                        lines(page, "sh|bash|shell"), lines(page, "console").filter(line -> line.startsWith("$ ")))
                .map(COMMAND::matcher)
                .filter(Matcher::find)
                .map(command -> words(command.group(1)))
                .toList();
    }

    /** The arguments of each {@code lakeferry} command within a sentence, which may leave out the tables. */
    static List<List<String>> mentions(String page) {
        return MENTION.matcher(text(page))
                .results()
                .map(mention -> words(mention.group(1)))
                .toList();
    }

    static String text(String page) {
        try {
            return Files.readString(ROOT.resolve(page));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Stream<String> lines(String page, String languages) {
        return blocks(page, languages).stream()
                .flatMap(block -> block.replace("\\\n", " ").lines());
    }

    /** Splits and takes off quotes as a shell does. */
    private static List<String> words(String command) {
        return WORD.matcher(command)
                .results()
                .map(word -> word.group().replaceAll("'([^']*)'|\"([^\"]*)\"", "$1$2"))
                .toList();
    }
}

package dev.lakeferry.app.cli;

import dev.lakeferry.app.savepoint.SavepointCommand;
import dev.lakeferry.common.Failures;
import dev.lakeferry.common.Names;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** {@code lakeferry}. A failure is one line, and the exit code is 0 for success, 1 for failure and 2 for bad usage. */
@Command(
        name = "lakeferry",
        description = "Keeps Paimon tables equal to live Iceberg tables.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Lakeferry.Version.class,
        usageHelpWidth = 100,
        sortOptions = false)
public final class Lakeferry {
    public static final Set<String> VERBOSE = Set.of("-v", "--verbose");

    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            PlanCommand.class,
            SyncCommand.class,
            StatusCommand.class,
            VerifyCommand.class,
            DetachCommand.class,
            SavepointCommand.class);

    final boolean embedded;

    @Option(
            names = {"-v", "--verbose"},
            scope = ScopeType.INHERIT,
            order = Integer.MAX_VALUE,
            description = "Show logs and stack traces.")
    boolean verbose;

    private Lakeferry(boolean embedded) {
        this.embedded = embedded;
    }

    /** With {@code embedded}, jobs run in this process; without, on the cluster that Flink's client names. */
    public static CommandLine commandLine(boolean embedded) {
        return commandLine(embedded, COMMANDS);
    }

    /** Runs in this process. Reading the flags of all commands would take much of a short one's time. */
    public static int execute(String... args) {
        List<Class<?>> named = COMMANDS.stream()
                .filter(command -> args.length > 0
                        && command.getAnnotation(Command.class).name().equals(args[0]))
                .toList();
        return commandLine(true, named.isEmpty() ? COMMANDS : named).execute(args);
    }

    private static CommandLine commandLine(boolean embedded, List<Class<?>> commands) {
        var root = new Lakeferry(embedded);
        var line = new CommandLine(root);
        commands.forEach(line::addSubcommand);
        return line.setExpandAtFiles(false)
                .setParameterExceptionHandler((e, args) -> {
                    CommandLine command = e.getCommandLine();
                    command.getErr()
                            .printf(
                                    "%s See '%s --help'.%n",
                                    usageLine(e, List.of(args)),
                                    command.getCommandSpec().qualifiedName())
                            .flush();
                    return CommandLine.ExitCode.USAGE;
                })
                .setExecutionExceptionHandler((e, command, parsed) -> {
                    command.getErr().println(Failures.line(e));
                    if (root.verbose) {
                        e.printStackTrace(command.getErr());
                    }
                    command.getErr().flush();
                    return CommandLine.ExitCode.SOFTWARE;
                });
    }

    /** Of unknown arguments only the first one's name is shown, since what follows may be a secret. */
    private static String usageLine(ParameterException e, List<String> args) {
        CommandLine command = e.getCommandLine();
        List<String> unmatched = e instanceof UnmatchedArgumentException unknown
                ? unknown.getUnmatched()
                : command.getUnmatchedArguments();
        if (unmatched.isEmpty()) {
            // Where a value is missing, picocli quotes the next flag with its own value.
            String message = String.valueOf(e.getMessage()).replaceFirst("(?s)(but found '[^=]*)=.*", "$1'");
            return command.getSubcommands().isEmpty() || !message.contains("subcommand")
                    ? message.replaceFirst("\\.?$", ".")
                    : "Give a command: %s."
                            .formatted(
                                    String.join(", ", command.getSubcommands().keySet()));
        }
        String typed = unmatched.get(0).replaceFirst("(?s)=.*", "");
        if (typed.startsWith("-")) {
            return "Unknown option '%s'.%s"
                    .formatted(
                            typed,
                            Names.hint(
                                    typed, command.getCommandSpec().optionsMap().keySet()));
        }
        if (Set.of("--tables", "--exclude").contains(lastFlagBefore(unmatched.get(0), args))) {
            return "Unexpected argument after '%s': give the flag once for each pattern, and put quotes around it, as in 'shop.*'."
                    .formatted(lastFlagBefore(unmatched.get(0), args));
        }
        return command.getSubcommands().isEmpty()
                ? "Unexpected argument after '%s': write a setting as key=value, and put quotes around a value that has spaces."
                        .formatted(lastFlagBefore(unmatched.get(0), args))
                : "Unknown command '%s'.%s"
                        .formatted(
                                typed,
                                Names.hint(typed, command.getSubcommands().keySet()));
    }

    private static String lastFlagBefore(String argument, List<String> args) {
        return args.subList(0, Math.max(0, args.lastIndexOf(argument))).stream()
                .filter(arg -> arg.startsWith("-"))
                .reduce(args.get(0), (earlier, later) -> later)
                .replaceFirst("(?s)=.*", "");
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            var build = new Properties();
            try (InputStream in = Version.class.getResourceAsStream("build.properties")) {
                build.load(in);
            }
            return new String[] {"lakeferry " + build.getProperty("version")};
        }
    }
}

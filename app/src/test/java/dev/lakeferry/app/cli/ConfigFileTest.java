package dev.lakeferry.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakeferry.source.testing.TestTable;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code --config}, judged by the plan that it gives. */
class ConfigFileTest extends WarehouseTestBase {
    private static final String FILE = """
        # Paths start at this file's folder.
        from: lake
        to: ./warehouse/
        from-conf:
          token: ${env:PATH}
        tables: [shop.*, crm.users]
        exclude: '*.tmp_*'
        parallelism: 3
        defaults:
          key: id
          keep_tag: yes
          rename: {note: remark}
        overrides:
          shop.events:
            no-key: true
            partition-by: [region]
          shop.*:
            to: sales.*
            key: [id, region]
            rename:
              amount: Beløp
        """;

    @ParameterizedTest
    @CsvSource({"UTF-8, false", "UTF-8, true", "UTF-16LE, true"})
    void eachTableGetsItsLayersHoweverTheFileWasSaved(String charset, boolean windows) throws IOException {
        Stream.of("shop.orders", "shop.events", "shop.tmp_1", "crm.users", "crm.other")
                .forEach(name -> TestTable.orders(source(name)));
        Path file = Files.writeString(
                folder.resolve("ferry.yaml"),
                windows ? "\uFEFF" + FILE.replace("\n", "\r\n") : FILE,
                Charset.forName(charset));

        assertThat(Cli.run("plan", "--config", file).succeeds().out().replaceAll(" +", " "))
                .containsSubsequence(
                        "crm.users into " + target("crm.users"),
                        "amount",
                        "remark",
                        "Key: id\n",
                        "Buckets: 3",
                        "shop.events into " + target("sales.events"),
                        "Beløp",
                        "remark",
                        "Key: none",
                        "Partitions: region",
                        "shop.orders into " + target("sales.orders"),
                        "Key: id, region",
                        "3 tables");
        assertThat(Cli.run(
                                "plan",
                                "--config",
                                file,
                                "--tables",
                                "shop.events",
                                "--key",
                                "region,id",
                                "--rename",
                                "note=text")
                        .succeeds()
                        .out()
                        .replaceAll(" +", " "))
                .contains("text STRING", "Beløp", "Key: region, id", "1 table,");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "tabels: x | line 3: unknown key 'tabels'. The nearest is 'tables'",
                "keep-tag: true | belongs under 'defaults'",
                "defaults:;  were: x | line 4: unknown key 'were'. The nearest is 'where'",
                "overrides:;  a.b:;    key: id;    partiton-by: x | line 6: unknown key 'partiton-by'. The nearest is 'partition-by'",
                "defaults:;  interval: 5 | line 4: --interval takes a time",
                "defaults:;  no-key: maybe | line 4: no-key takes true or false",
                "defaults:;  where: | line 4: where has no value",
                "defaults:;  where: [a, b] | line 4: where takes one value",
                "defaults:;  key: id;  no-key: true | line 3: --key and --no-key exclude each other",
                "defaults:;  to-option: {bukcet: 2} | 'bucket'",
                "defaults: [a] | line 3: defaults takes lines",
                "overrides:;  a.b: {to: ../c} | line 4: Cannot use '../c' as the name of a target",
                "overrides:;  'a.[': {key: id} | line 4: Cannot read the pattern",
                "from: again | line 3: 'from' is also in line 1",
                "exclude:;  - *.tmp | line 4: a value starts with *",
                "exclude:;  a.b: {key: id} | belong under 'overrides'",
                "parallelism: 0 | line 3: parallelism takes a number",
                "to-conf:;  password: *planted | line 4",
                "to-conf: {password=planted} | line 3: 'password...' has no value",
                "to-conf: {password:planted} | line 3: 'password...' has no value",
                "to-conf:;  password: planted: x | line 4: it is not YAML",
                "to-conf:;\tpassword: planted | line 4: it is not YAML"
            })
    void aMistakeIsRefusedWithItsLine(String lines, String message) throws IOException {
        Path file = Files.writeString(
                folder.resolve("ferry.yaml"),
                "from: lake\nto: warehouse\n" + lines.replace(';', '\n') + "\ntables: '*'\n");

        Cli run = Cli.run("plan", "--config", file);

        run.endsWith(2, "ferry.yaml", message);
        assertThat(run.err()).doesNotContain("planted");
    }

    @Test
    void aFileMayNameOneTableAndMayBeUnusable() throws IOException {
        create("shop.orders", 1);
        Path file = folder.resolve("ferry.yaml");

        Cli.run("plan", "--config", file).endsWith(2, "ferry.yaml", "NoSuchFile");
        Cli.run("plan", "--config", Files.writeString(file, "# nothing\n")).endsWith(2, "empty");
        Cli.run("plan", "--config", Files.write(file, new byte[] {'a', ':', ' ', (byte) 0xf8}))
                .endsWith(2, "UTF-8");
        Cli.run("plan", "--config", Files.writeString(file, "from: ${env:LAKEFERRY_UNSET}"))
                .fails("line 1", "LAKEFERRY_UNSET");
        Cli.run("plan", "--config", Files.writeString(file, "from: lake/shop/orders"))
                .endsWith(2, "--to");
        assertThat(Cli.run(
                                "plan",
                                "--config",
                                Files.writeString(
                                        file, "from: lake/shop/orders\nto: copy\ndefaults: {columns: 'id, note'}"))
                        .succeeds()
                        .out())
                .contains(folder.resolve("copy").toString(), "note STRING")
                .doesNotContain("amount");
    }

    @Test
    void anOverrideThatMatchesNoTableIsNamed() throws IOException {
        create("shop.orders", 1);
        create("crm.users", 1);
        Path file = Files.writeString(
                folder.resolve("ferry.yaml"),
                "{from: lake, to: warehouse, tables: shop.*, overrides: {shop.order: {columns: id}, crm.users: {columns: id}}}");

        assertThat(Cli.run("plan", "--config", file).succeeds().err())
                .contains("'shop.order'", "The nearest is 'shop.orders'")
                .doesNotContain("crm.users");
    }
}

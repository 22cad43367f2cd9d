package dev.lakeferry.source.testing;

import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.iceberg.hadoop.HadoopTables;

/** Local files with the default permissions: without native code, Hadoop forks a process to set each file's. */
public final class FastLocalFileSystem extends RawLocalFileSystem {
    private static final HadoopTables TABLES;

    static {
        var configuration = new org.apache.hadoop.conf.Configuration();
        configuration.set("fs.file.impl", FastLocalFileSystem.class.getName());
        configuration.setBoolean("fs.file.impl.disable.cache", true);
        TABLES = new HadoopTables(configuration);
    }

    public static HadoopTables tables() {
        return TABLES;
    }

    @Override
    public void setPermission(Path path, FsPermission permission) {}

    @Override
    public String getScheme() {
        return "file";
    }
}

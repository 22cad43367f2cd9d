package dev.lakeferry.peer;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Serves Hive's own metastore, over Derby in memory. Hive 3's main method would listen on every interface. */
public final class Metastore {
    private Metastore() {}

    /** Takes the port and the warehouse. */
    public static void main(String[] args) throws Exception {
        Configuration conf = MetastoreConf.newMetastoreConf();
        conf.set("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
        conf.set("datanucleus.schema.autoCreateAll", "true");
        conf.set("metastore.schema.verification", "false");
        conf.set("metastore.try.direct.sql", "false");
        conf.set("metastore.expression.proxy", "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy");
        conf.set("metastore.task.threads.always", "org.apache.hadoop.hive.metastore.events.EventCleanerTask");
        conf.set("metastore.warehouse.dir", args[1]);
        // Both formats take the metastore's locks.
        TxnDbUtil.prepDb(conf);
        var handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("test", conf, false), false);
        var socket =
                new TServerSocket(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])));
        System.out.println("The metastore is up.");
        new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(handler)))
                .serve();
    }
}

package dev.lakeferry.app.mirror;

import dev.lakeferry.sink.internal.table.TableAccess;
import dev.lakeferry.source.internal.table.TableAddress;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;

/**
 * One run of {@code sync}, as the user asked for it.
 *
 * @param typed see {@link Definition#typed}
 * @param tableOptions for a target that has to be created
 * @param keepTag whether to tag the resume point in the source
 */
public record Request(
        TableAddress source,
        TableAccess target,
        Definition typed,
        boolean noKey,
        Map<String, String> tableOptions,
        boolean once,
        boolean resync,
        boolean keepTag,
        Duration interval)
        implements Serializable {}

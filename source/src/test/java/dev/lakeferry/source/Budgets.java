package dev.lakeferry.source;

import dev.lakeferry.source.model.PlanLimits;

/** Lets tests in other packages give a source a budget, which users cannot. */
public final class Budgets {
    private Budgets() {}

    public static IcebergSourceBuilder with(PlanLimits limits, IcebergSourceBuilder builder) {
        builder.settings().limits = limits;
        return builder;
    }
}

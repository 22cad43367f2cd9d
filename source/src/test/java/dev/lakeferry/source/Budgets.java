package dev.lakeferry.source;

import dev.lakeferry.source.internal.spec.PlanLimits;

/** Lets tests in other packages give a source a budget, which users cannot. */
public final class Budgets {
    private Budgets() {}

    public static IcebergSourceBuilder with(PlanLimits budget, IcebergSourceBuilder builder) {
        builder.settings().budget = budget;
        return builder;
    }
}

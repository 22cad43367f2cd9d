package dev.lakeferry.source;

/** Opens the builder's settings to the tests of other packages. */
public final class TestSettings extends SourceSettings {}

// Tests count what is alive in the fake driver, so collection must not release things at random.
// Collection itself is tested in a process of its own.
FinalizationRegistry.prototype.register = () => undefined;

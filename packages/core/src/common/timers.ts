// Taken as core is imported, so that fake timers which a test installs later do not stop its waits.
export const { setImmediate } = process.getBuiltinModule('node:timers');
export const { setImmediate: nextTurn, setTimeout: delay } =
  process.getBuiltinModule('node:timers/promises');

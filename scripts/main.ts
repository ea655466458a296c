interface Task {
  run(args: string[]): Promise<void> | void;
}

const [name, ...args] = process.argv.slice(2);
try {
  await ((await import(`./tasks/${name}.js`)) as Task).run(args);
} catch (error) {
  // An error with a code is about the machine or its settings, and its message says it all.
  if (!(error instanceof Error && 'code' in error)) throw error;
  if (error.message) console.error(error.message);
  process.exitCode = 1;
}

import { libraryFailure, TaskFailure } from './lib/failure.js';

interface Task {
  run(args: string[]): Promise<void> | void;
}

const [name, ...args] = process.argv.slice(2);
try {
  await ((await import(`./tasks/${name}.js`)) as Task).run(args);
} catch (error) {
  if (!(error instanceof TaskFailure) && !libraryFailure(error)) throw error;
  if (error.message) console.error(error.message);
  process.exitCode = 1;
}

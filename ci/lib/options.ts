import { parseArgs, type ParseArgsConfig } from 'node:util';
import { TaskFailure } from '../../scripts/lib/failure.js';

/** Parses a task's arguments. For `--help`, prints the usage and returns nothing. */
export function parseOptions<const T extends ParseArgsConfig & { args: string[] }>(
  usage: string,
  config: T,
): ReturnType<typeof parseArgs<T>> | undefined {
  if (config.args.includes('--help') || config.args.includes('-h')) {
    console.log(usage);
    return undefined;
  }
  try {
    return parseArgs(config);
  } catch (error) {
    throw new TaskFailure(`${(error as Error).message}\n\n${usage}`);
  }
}

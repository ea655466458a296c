import { spawnSync } from 'node:child_process';
import { InstallError } from '../../packages/pathfinder/src/index.js';
import { TaskFailure } from './failure.js';

function output(program: string, args: string[], input?: string): string | undefined {
  const { status, stdout } = spawnSync(program, args, { input, encoding: 'utf8' });
  return status === 0 ? stdout : undefined;
}

function hasCompiler(): boolean {
  // As in CMake, CXX may hold a launcher or flags too.
  const [program = '', ...flags] = (process.env.CXX?.trim() || 'c++').split(/\s+/);
  return output(program, [...flags, '-std=c++20', '-x', 'c++', '-E', '-'], '') !== undefined;
}

function hasCMake(): boolean {
  const version = /(\d+)\.(\d+)/.exec(output('cmake', ['--version']) ?? '');
  return Number(version?.[1]) * 100 + Number(version?.[2]) >= 318;
}

function hasBuildTool(): boolean {
  return ['ninja', 'make'].some((program) => output(program, ['--version']) !== undefined);
}

const buildTools = [
  { what: 'a C++20 compiler (g++ 10 or newer)', apt: 'g++', dnf: 'gcc-c++', found: hasCompiler },
  { what: 'CMake 3.18 or newer', apt: 'cmake', dnf: 'cmake', found: hasCMake },
  { what: 'make or ninja', apt: 'make', dnf: 'make', found: hasBuildTool },
];

function missingBuildTools(): string[] {
  const missing = buildTools.filter(({ found }) => !found());
  if (missing.length === 0) return [];
  const list = (key: 'what' | 'apt' | 'dnf', separator: string): string =>
    missing.map((tool) => tool[key]).join(separator);
  return [
    `Building cuda-ts needs ${list('what', ', ')}. Install with one of:\n` +
      `  sudo apt-get install ${list('apt', ' ')}\n` +
      `  sudo dnf install ${list('dnf', ' ')}`,
  ];
}

/** Runs `install`, and reports all that the machine lacks for it and for a build in one message. */
export async function withPrerequisites<T>(install: () => Promise<T>): Promise<T> {
  const missing = missingBuildTools();
  try {
    const installed = await install();
    if (missing.length === 0) return installed;
  } catch (error) {
    if (!(error instanceof InstallError)) throw error;
    missing.push(error.message);
  }
  throw new TaskFailure(missing.join('\n'));
}

import { runCommand } from './sources.js';

/** Runs `cuda-ts doctor --json`. `codes` are those of its errors. */
export function doctor(env = {}, ...args) {
  const { status, stdout, stderr } = runCommand(['doctor', '--json', ...args], { env });
  const report = JSON.parse(stdout);
  const errors = report.problems.filter(({ severity }) => severity === 'error');
  const checks = report.checks.map(({ name, status }) => `${name} ${status}`);
  return { status, stderr, report, errors, checks, codes: errors.map(({ code }) => code) };
}

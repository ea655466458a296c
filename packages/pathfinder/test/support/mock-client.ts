import { existsSync, readFileSync } from 'node:fs';
import { at, write } from './machine.js';

/** After it has made its files, a `'gated'` client waits until `openGate` is called. */
type Behaviour = 'works' | 'gated' | 'fails' | 'does-nothing';

const SCRIPT = String.raw`
const fs = require('node:fs');
const path = require('node:path');
const args = process.argv.slice(2);
fs.appendFileSync(calls, JSON.stringify([name, ...args]) + '\n');
if (behaviour === 'does-nothing') process.exit(0);

const prefix = args[args.indexOf('--prefix') + 1];
const put = (file, text = '') => {
  fs.mkdirSync(path.dirname(path.join(prefix, file)), { recursive: true });
  fs.writeFileSync(path.join(prefix, file), text, { mode: 0o755 });
};
const release = args.find((arg) => arg.startsWith('cuda-version='))?.split('=')[1];
if (release) {
  for (const name of ['nvrtc', 'nvJitLink']) put('lib/lib' + name + '.so.' + release + '.1');
  put('lib/libnvrtc-builtins.so.' + release);
  put('include/cuda_runtime.h');
} else {
  // As conda's do, this program knows the path that it was installed under.
  put('libexec/tool', '#!/bin/sh\necho ' + args.at(-1));
  put('bin/tool', '#!/bin/sh\nexec "' + prefix + '/libexec/tool"');
}
process.stdout.write('\x1b[32mFetching\x1b[0m   10%\rFetching 100%\n\n------\nLinked\n');
if (behaviour === 'fails') {
  console.error('nothing provides it');
  process.exitCode = 3;
}
if (behaviour === 'gated') {
  const timer = setInterval(() => fs.existsSync(gate) && clearInterval(timer), 5);
}
`;

export function mockClient(behaviour: Behaviour = 'works', name = 'micromamba'): void {
  const settings = JSON.stringify({ behaviour, name, calls: at('/calls'), gate: at('/gate') });
  write(`/mock/${name}.cjs`, `const { behaviour, name, calls, gate } = ${settings};${SCRIPT}`);
  write(`/bin/${name}`, `#!/bin/sh\nexec "${process.execPath}" "${at(`/mock/${name}.cjs`)}" "$@"`);
}

export function openGate(): void {
  write('/gate');
}

/** The client's name and arguments, for each time that one ran. */
export function clientCalls(): unknown[] {
  if (!existsSync(at('/calls'))) return [];
  const lines = readFileSync(at('/calls'), 'utf8').trim().split('\n');
  return lines.map((line): unknown => JSON.parse(line));
}

// Turns api/ into C++ and TypeScript. It needs neither CUDA nor clang.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { libraries, type Major, majors, plainMajor } from '../api/index.js';
import { emitAbi, emitLibraryList, emitTable } from './emit/cpp.js';
import { emitEntryPoint } from './emit/typescript.js';
import { readFacts } from './facts.js';
import { checkInterchangeable, type LibraryPlan, planLibrary } from './plan.js';

const typescript = new URL('../src/generated/', import.meta.url);
const cpp = new URL('../native/generated/', import.meta.url);

function write(directory: URL, path: string, text: string): void {
  const file = new URL(path, directory);
  mkdirSync(new URL('.', file), { recursive: true });
  writeFileSync(file, `// Generated from api/ by codegen/generate.ts.\n${text}`);
}

function planAll(major: Major): LibraryPlan[] {
  return libraries.map((library) => planLibrary(library, major, readFacts(major, library.name)));
}

for (const directory of [typescript, cpp]) rmSync(directory, { recursive: true, force: true });

const plans = majors.flatMap((major) => {
  const ofMajor = planAll(major);
  write(cpp, `${major}/libraries.cc`, emitLibraryList(ofMajor));
  return ofMajor;
});

for (const plan of plans) {
  const { name } = plan.description;
  write(cpp, `${plan.major}/${name}.cc`, emitTable(plan));
  write(typescript, `${plan.major}/${name}.ts`, emitEntryPoint(plan, false));
  if (plan.major !== plainMajor) continue;

  for (const other of plans) {
    if (other.description === plan.description) checkInterchangeable(plan, other);
  }
  write(typescript, `${name}.ts`, emitEntryPoint(plan, true));
  if (name === 'driver') write(cpp, 'driver_abi.h', emitAbi(plan));
}

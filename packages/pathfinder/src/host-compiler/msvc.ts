// Microsoft's cl.exe, the only host compiler that nvcc takes on Windows.
import { spawnSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { isProgram, programFile, programsOnPath } from '../programs.js';
import { fileVersion } from '../search/pe.js';
import type { Search } from '../search/search.js';
import { isSameName, system } from '../search/system.js';
import { namedFolder } from '../settings.js';
import { type CompilerFamily, PROBE_TIMEOUT_MS } from './family.js';

/** The folder of each cl.exe is named for the CPU that it compiles for. */
const TARGETS = ['x64', 'x86', 'arm', 'arm64'];

const DEFAULT_TOOLSET = 'VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt';

function named(value: string): string[] {
  if (!/[\\/:]/.test(value)) return programsOnPath([value]);
  return namedFolder('NVCC_CCBIN').flatMap((path) => [programFile(path), join(path, 'cl.exe')]);
}

/** The folders of Visual Studio and of its Build Tools, newest first. */
function visualStudios(search: Search): string[] {
  const [vswhere] = namedFolder('ProgramFiles(x86)')
    .map((folder) => join(folder, 'Microsoft Visual Studio/Installer/vswhere.exe'))
    .filter(isProgram);
  if (vswhere === undefined) {
    search.note('vswhere.exe', 'not there, so Visual Studio is not installed');
    return [];
  }
  const args = ['-products', '*', '-sort', '-utf8', '-property', 'installationPath'];
  const { status, stdout, error } = spawnSync(vswhere, args, {
    encoding: 'utf8',
    timeout: PROBE_TIMEOUT_MS,
    windowsHide: true,
  });
  if (status === 0) return stdout.match(/[^\r\n]+/g) ?? [];
  search.note(vswhere, error?.message ?? `ended with status ${status}`);
  return [];
}

function* usual(search: Search): Generator<string> {
  // A developer prompt has put the one that its user wants here.
  yield* programsOnPath(['cl']);
  const { arch } = system;
  for (const folder of visualStudios(search)) {
    // nvcc runs vcvars64.bat, which sets up the default toolset whichever cl.exe it was given.
    const toolset = search.read(join(folder, DEFAULT_TOOLSET))?.toString().trim() || '*';
    const compilers = search.match(
      folder,
      `VC/Tools/MSVC/${toolset}/bin/Host${arch}/${arch}/cl.exe`,
    );
    if (compilers.length === 0) search.note(folder, 'no C++ compiler');
    yield* compilers;
  }
}

/** cl.exe works only with the variables that nvcc sets up for it, so it is read and not run. */
function accept(search: Search, path: string, config: string | undefined): string | undefined {
  const refuse = (finding: string): undefined => {
    search.note(path, finding);
  };
  const target = TARGETS.find((each) => isSameName(each, basename(dirname(path))));
  if (target !== undefined && target !== system.arch) return refuse(`compiles for ${target}`);
  const [major, minor = 0, build] = fileVersion(search, path) ?? [];
  if (major === undefined) return refuse("not Microsoft's C++ compiler");

  const number = major * 100 + minor;
  const text = (config && search.read(config)?.toString()) ?? '';
  const [, first, end] = /#if _MSC_VER < (\d+) \|\| _MSC_VER >= (\d+)/.exec(text) ?? [];
  if (number < Number(first) || number >= Number(end)) {
    return refuse(`version ${number}, and this nvcc takes ${first} to ${Number(end) - 1}`);
  }
  return `${major}.${minor}.${build}`;
}

export const msvc: CompilerFamily = { named, usual, accept };

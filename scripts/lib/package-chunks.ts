// Joins a package's modules into a few files, each of which is loaded when it is first used. Only
// CommonJS can load a file within a call on every runtime and under every loader, so the files are
// CommonJS, and each entry point also gets an ES module that passes on its exports.
// Chunks land at the top of `dist`, so only a module at the top of `src` may find files by `import.meta.url`.
import { isBuiltin } from 'node:module';
import { basename, isAbsolute, relative, sep } from 'node:path';
import type { Plugin, RolldownOptions } from 'rolldown';

export interface Layout {
  /** The modules that are in no chunk: entry points, and programs that are started by their paths. */
  readonly files: readonly string[];
  /** Tests import these by their paths in `dist`, and so reach the code and state that ship. */
  readonly tested?: readonly string[];
  /**
   * Each chunk's modules, and folders with a final slash. The longest match counts, and `''`
   * matches all. The bundler places what matches nothing.
   */
  readonly chunks?: Readonly<Record<string, readonly string[]>>;
}

/** A module's path in `src`, with no extension. It has the same path in `dist`. */
const nameOf = (id: string): string =>
  relative('src', id).replaceAll(sep, '/').replace(/\.ts$/, '');

function chunkOf(module: string, chunks: Layout['chunks'] = {}): string | undefined {
  for (let path = module; ; path = path.replace(/[^/]*\/?$/, '')) {
    const chunk = Object.keys(chunks).find((name) => chunks[name]?.includes(path));
    if (chunk !== undefined || path === '') return chunk;
  }
}

/** The source of `__load`, which runs a load. An `error` that meets the condition `isMissing` gets `advice` as its message. */
function explaining(isMissing: string, advice: string): string {
  return `function __load(load) {
	try {
		return load();
	} catch (error) {
		if (!(${isMissing})) throw error;
		throw Object.assign(new Error(${JSON.stringify(advice)}, { cause: error }), { code: error.code });
	}
}
`;
}

const loadLate = explaining(
  'error.code === "MODULE_NOT_FOUND" || error.code === "ENOENT"',
  'A file of cuda-ts is missing. If its packages were upgraded or removed while this program ran, restart it. Otherwise install them again.',
);

/**
 * If Node 20 or 24 first looks for a package while no file descriptor is free, it never finds that
 * package again. This throws `EMFILE` before Node looks. It checks once, so a clean-up needs none.
 */
const checkDescriptor = `function __checkDescriptor(packageName) {
	if (__checkDescriptor[packageName]) return;
	const fs = require("node:fs");
	fs.closeSync(fs.openSync(__filename, "r"));
	__checkDescriptor[packageName] = true;
}
`;

const importStatement = /^(?:const|let) (\S+) = require\("([^"]+)"\);$/;
/** The bundler adds these to keep the order of side effects, and to give a module a `default`. */
const eagerLoad = /^require\("[^"]+"\);$|^(\S+) = \S*__toESM\(\1, 1\);$/;

/** Each import becomes a stand-in, which replaces itself with the module when it is first read. */
function deferImports(bundled: readonly string[]): string[] {
  const statements = bundled.map((each) => (eagerLoad.test(each) ? '' : each));
  const code = statements.join('');
  return statements.map((statement) => {
    const [, name, id] = importStatement.exec(statement) ?? [];
    if (name === undefined || id === undefined) return statement;
    const isUsed = (how: string): boolean =>
      new RegExp(`(?<![\\w$])${name.replaceAll('$', '\\$')}${how}`).test(code);
    if (isUsed('\\.default\\b')) throw new Error(`Import ${id} by names. It has no default here.`);
    // A stand-in can only be read by name, so a module that is used as a whole is loaded at once.
    if (isUsed('(?![\\w$.["]| = )')) return statement;

    const packageName = isBuiltin(id) ? undefined : /^(@[^/]+\/)?[^./][^/]*/.exec(id)?.[0];
    const check = packageName === undefined ? '' : `__checkDescriptor("${packageName}") ?? `;
    const load = `__load(() => ${check}require("${id}"))`;
    return `let ${name} = new Proxy({}, { get: (_, key) => (${name} = ${load})[key] });`;
  });
}

/** A file's own exports become plain values, as lint allows no mutable one. Those that it passes on become getters. */
function deferExport(statement: string): string {
  const asValue = /^exports\.(\S+) = (\S+);$/;
  const asGetter =
    /^Object\.defineProperty\(exports, "(\S+)", \{\s+enumerable: true,\s+get: function \(\) \{\s+return (\S+);\s+\}\s+\}\);$/;
  const [, name, value] = asValue.exec(statement) ?? asGetter.exec(statement) ?? [];
  if (value === undefined) return statement;
  return value.includes('.')
    ? `Object.defineProperty(exports, "${name}", { enumerable: true, get: () => ${value} });`
    : `exports.${name} = ${value};`;
}

/** To `import` the CommonJS file instead would make Node scan it for exports, which takes longer than loading it. */
function esModuleFor(file: string, names: readonly string[]): string {
  const id = `./${basename(file)}`;
  const loadBeside = explaining(
    `!import.meta.url || error.message?.startsWith("Cannot find module '${id}'")`,
    'A file of cuda-ts is missing. If you bundle this program, mark its packages as external.',
  );
  const load = `__load(() => process.getBuiltinModule("node:module").createRequire(import.meta.url)("${id}"))`;
  const exported = names.length === 0 ? '' : `export const { ${names.join(', ')} } = `;
  return `${exported}${load};\n${loadBeside}`;
}

const loadOnFirstUse: Plugin = {
  name: 'load-on-first-use',
  renderChunk(code) {
    // Only whole statements at the top level are matched, so never the text in a template string.
    const cuts = [0, ...this.parse(code).body.flatMap(({ start, end }) => [start, end])];
    const pieces = cuts.map((cut, i) => code.slice(cut, cuts[i + 1]));
    return `${deferImports(pieces).map(deferExport).join('')}\n${loadLate}${checkDescriptor}`;
  },
  generateBundle(_, bundle) {
    for (const file of Object.values(bundle)) {
      if (file.type !== 'chunk' || !file.isEntry) continue;
      const source = esModuleFor(file.fileName, file.exports);
      this.emitFile({ type: 'asset', fileName: `${file.name}.js`, source });
    }
  },
};

/** No module is in two files, so there is one copy of all state. */
export function packageChunks({ files, tested = [], chunks }: Layout): RolldownOptions {
  const place = (module: string): string | undefined =>
    files.includes(module) ? undefined : chunkOf(module, chunks);
  return {
    input: Object.fromEntries([...files, ...tested].map((name) => [name, `./src/${name}.ts`])),
    // Other packages keep their own state.
    external: (id) => !id.startsWith('.') && !isAbsolute(id),
    platform: 'node',
    // Rolldown asks for this where a chunk does not take in its modules' imports.
    preserveEntrySignatures: 'allow-extension',
    // Or it would join a chunk to an entry point, which would then export the chunk's internals.
    experimental: { chunkOptimization: false },
    treeshake: { moduleSideEffects: 'no-external' },
    transform: { target: 'node20.19' },
    plugins: [loadOnFirstUse],
    output: {
      dir: 'dist',
      format: 'cjs',
      strict: true,
      entryFileNames: '[name].cjs',
      // With the hash, a process whose package is replaced cannot load another build's chunk.
      chunkFileNames: '[name]-[hash].cjs',
      codeSplitting: {
        includeDependenciesRecursively: false,
        groups: [{ debugName: 'chunks', name: (id) => place(nameOf(id)) }],
      },
      comments: { jsdoc: false },
      keepNames: true,
      minify: false,
      minifyInternalExports: false,
    },
  };
}

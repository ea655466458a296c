// Joins a package's modules into a few files, each of which is loaded when it is first used. Only
// CommonJS can load a file within a call on every runtime and under every loader, so the files are
// CommonJS, and each entry point also gets an ES module that passes on its exports.
// Chunks land at the top of `dist`, so only a module at the top of `src` may find files by `import.meta.url`.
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

/** Each import becomes a stand-in, which replaces itself with the module when it is first read. */
function deferImports(bundled: string): string {
  const code = bundled
    // The first only keeps the order of side effects. The second would load the module to copy it.
    .replaceAll(/^require\("[^"]+"\);\n/gm, '')
    .replaceAll(/^(\S+) = \S*__toESM\(\1, 1\);\n/gm, '');
  const imports = /^(?:const|let) (\S+) = (require\("[^"]+"\));$/gm;
  return code.replaceAll(imports, (line, name: string, load: string) => {
    // A stand-in can only be read by name, so a module that is used as a whole is loaded at once.
    const asWhole = new RegExp(`\\b${name.replaceAll('$', '\\$')}(?![\\w$.["]| = )`);
    if (asWhole.test(code)) return line;
    return `let ${name} = new Proxy({}, { get: (_, name) => (${name} = ${load})[name] });`;
  });
}

/** A file's own exports become plain values, as none is mutable. Those that it passes on become getters. */
function deferExports(code: string): string {
  const asValue = /^exports\.(\S+) = (\S+);$/gm;
  const asGetter =
    /^Object\.defineProperty\(exports, "(\S+)", \{\s+enumerable: true,\s+get: function \(\) \{\s+return (\S+);\s+\}\s+\}\);$/gm;
  const write = (_: string, name: string, value: string): string =>
    value.includes('.')
      ? `Object.defineProperty(exports, "${name}", { enumerable: true, get: () => ${value} });`
      : `exports.${name} = ${value};`;
  return code.replaceAll(asValue, write).replaceAll(asGetter, write);
}

/** To `import` the CommonJS file instead would make Node scan it for exports, which takes longer than loading it. */
function esModuleFor(file: string, names: readonly string[]): string {
  const load = `process.getBuiltinModule("node:module").createRequire(import.meta.url)("./${basename(file)}")`;
  return names.length === 0 ? `${load};\n` : `export const { ${names.join(', ')} } = ${load};\n`;
}

const loadOnFirstUse: Plugin = {
  name: 'load-on-first-use',
  renderChunk: (code) => deferExports(deferImports(code)),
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
      // With the hash, a process whose package is replaced cannot go on with parts of both builds.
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

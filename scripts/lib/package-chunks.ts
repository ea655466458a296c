// How a package's modules are joined into few files. Node pays for each file that it loads.
import { dirname, relative } from 'node:path';
import type { Plugin, RolldownOptions } from 'rolldown';

/** A module's path in `src`, with no extension. It has the same path in `dist`. */
const nameOf = (id: string): string => relative('src', id).replace(/\.ts$/, '');

/** Keeps each module's `import.meta.url` in its own folder, so that its relative paths hold. */
const ownFolders: Plugin = {
  name: 'own-folders',
  transform: (code, id) => code.replaceAll('import.meta.url', `__urlIn("${dirname(nameOf(id))}")`),
  renderChunk: (code, { fileName }) =>
    code.replaceAll(/__urlIn\("(.*?)"\)/g, (_, folder: string) => {
      const path = relative(dirname(fileName), folder);
      return path === '' ? 'import.meta.url' : `new URL("${path}/", import.meta.url).href`;
    }),
};

/** Importing a builtin reads all its exports, which loads what its getters put off, such as streams. */
const plainBuiltins: Plugin = {
  name: 'plain-builtins',
  renderChunk: (code) =>
    code.replaceAll(
      /^import (?:\* as (\S+)|(\{.*\})) from ("node:.*");$/gm,
      (_, whole: string | undefined, names: string | undefined, builtin: string) =>
        `const ${whole ?? names?.replaceAll(' as ', ': ')} = process.getBuiltinModule(${builtin});`,
    ),
};

/** Given one character beyond ASCII, Node decodes a whole file slowly and may double its size. */
const asciiOnly: Plugin = {
  name: 'ascii-only',
  renderChunk: (code) =>
    code.replaceAll(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
};

export interface Layout {
  /** The modules that stay files: entry points, and whatever else is loaded by its path. */
  readonly files: readonly string[];
  /** These, and all that they import, go into `shared.js`, and are not split by who uses them. */
  readonly shared?: readonly string[];
}

/** No module is in two files, so there is one copy of all state. */
export function packageChunks({ files, shared }: Layout): RolldownOptions {
  return {
    input: Object.fromEntries(files.map((name) => [name, `./src/${name}.ts`])),
    // Other packages keep their own state.
    external: /^[^./]/,
    platform: 'node',
    preserveEntrySignatures: 'strict',
    treeshake: { moduleSideEffects: 'no-external' },
    transform: { target: 'node20.19' },
    plugins: [ownFolders, plainBuiltins, asciiOnly],
    output: {
      dir: 'dist',
      chunkFileNames: '[name].js',
      codeSplitting: shared
        ? { groups: [{ name: 'shared', test: (id) => shared.includes(nameOf(id)) }] }
        : true,
      comments: { jsdoc: false },
      keepNames: true,
      minify: false,
      minifyInternalExports: false,
    },
  };
}

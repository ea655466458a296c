// A toolkit that has the real one's compilers, by links, and the fakes for its math libraries and NCCL.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const built = fileURLToPath(new URL('build', import.meta.url));
const nccl = fileURLToPath(new URL('../fake-nccl/build/libnccl.so.2', import.meta.url));

const numbers = {
  12: { cublasLt: 12, cublas: 12, cufft: 11, cusolver: 11, cusparse: 12 },
  13: { cublasLt: 13, cublas: 13, cufft: 12, cusolver: 12, cusparse: 12 },
};
/** The folders on the way to libraries, among which a developer may have the real ones. */
const opened = /^(lib|targets(\/[^/]+(\/lib)?)?)$/;

function entriesOf(root, folder = '') {
  return fs.readdirSync(join(root, folder)).flatMap((name) => {
    if (/^lib(cublas|cufft|cusolver|cusparse|nccl)/.test(name)) return [];
    const path = join(folder, name);
    return opened.test(path) ? entriesOf(root, path) : [path];
  });
}

function fill(root, real, entries, major, without) {
  for (const path of entries) {
    fs.mkdirSync(join(root, path, '..'), { recursive: true });
    fs.symlinkSync(join(real, path), join(root, path));
  }
  for (const [name, number] of Object.entries(numbers[major])) {
    const file = join(root, `lib/lib${name}.so.${number}`);
    if (!without.includes(name)) fs.copyFileSync(join(built, `${major}/front.so`), file);
  }
  if (!without.includes('nccl')) fs.symlinkSync(nccl, join(root, 'lib/libnccl.so.2'));
}

/** That of one of the toolkits that the tests install. */
export function majorOf(root) {
  return [12, 13].find((major) => fs.existsSync(join(root, `lib/libnvrtc.so.${major}`)));
}

/** Returns its root. It lacks the libraries in `without`, such as `'cufft'`. */
export function toolkitWithFakes(real, without = []) {
  if (real.startsWith(built)) return real;
  const entries = entriesOf(real);
  const name = createHash('sha256').update([real, entries, without, nccl].join('\n')).digest('hex');
  const root = join(built, `toolkit-${name.slice(0, 12)}`);
  if (fs.existsSync(root)) return root;
  const draft = fs.mkdtempSync(`${root}-`);
  try {
    fill(draft, real, entries, majorOf(real), without);
    fs.renameSync(draft, root);
  } catch (error) {
    fs.rmSync(draft, { recursive: true });
    // Another process may have been quicker.
    if (!fs.existsSync(root)) throw error;
  }
  return root;
}

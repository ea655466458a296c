import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Steps } from '../../common/steps.js';
import { leadingDirectives } from '../headers/directives.js';
import { fingerprintOf, scanHeaders, type Sources } from '../headers/scan.js';
import type { Search } from '../headers/search.js';
import type { CheckedOptions } from '../options/table.js';

/** NVRTC warns of each precompiled header in the folder that was made for another source. */
const mismatchWarnings = '--diag-suppress=629,630';

let temporaryFolder: string | undefined;

/** NVRTC 12 defaults to the working directory. No other process can use the files, so they go at exit. */
function defaultFolder(): string {
  if (temporaryFolder) return temporaryFolder;
  const folder = mkdtempSync(join(tmpdir(), 'cuda-ts-pch-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return (temporaryFolder = folder);
}

/**
 * NVRTC goes on using a precompiled header after the headers in it have changed, but not after the
 * flags have. So the headers' fingerprint is passed as a macro.
 */
export function* pchFlags(
  sources: Sources,
  search: Search,
  options: CheckedOptions,
): Steps<string[]> {
  const { pch, createPch, usePch, pchDir, pchVerbose } = options;
  if (!pch && !createPch && !usePch) return [];
  const leading = { ...sources, source: leadingDirectives(sources.source) };
  const scan = yield* scanHeaders(leading, search, 'own');
  const fingerprint = scan.unknown ? crypto.randomUUID() : fingerprintOf(scan.headers);
  return [
    `--define-macro=__cts_headers=${fingerprint}`,
    ...(pch && !pchDir ? [`--pch-dir=${defaultFolder()}`] : []),
    ...(pch && !pchVerbose ? [mismatchWarnings] : []),
  ];
}

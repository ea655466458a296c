import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Steps } from '../../common/steps.js';
import { leadingDirectives } from '../headers/directives.js';
import { fingerprintOf, scanHeaders, type Sources } from '../headers/scan.js';
import type { Search } from '../headers/search.js';
import type { CheckedOptions } from '../options/table.js';

/** That another source's precompiled header does not fit is no news. */
const mismatchWarnings = '--diag-suppress=629,630';

let temporaryFolder: string | undefined;

/** NVRTC 12 would write to the working directory. Its files are of no use to another process. */
function defaultFolder(): string {
  if (temporaryFolder) return temporaryFolder;
  const folder = mkdtempSync(join(tmpdir(), 'cuda-ts-pch-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return (temporaryFolder = folder);
}

/**
 * NVRTC goes on using a precompiled header after the headers in it have changed, but not after the
 * flags have. So their fingerprint is made a flag.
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
  const fingerprint = scan.unknown ? crypto.randomUUID() : fingerprintOf(scan);
  return [
    `--define-macro=__cts_headers=${fingerprint}`,
    ...(pch && !pchDir ? [`--pch-dir=${defaultFolder()}`] : []),
    ...(pch && !pchVerbose ? [mismatchWarnings] : []),
  ];
}

/*
 * Every compile begins by parsing NVRTC's built-in header. `--minimal` leaves the runtime API,
 * textures and surfaces out of it, which saves a sixth of a small kernel's time and gives the same code.
 */
import type { CppJob } from '../backends/job.js';
import { isOlder, releaseOf } from '../backends/releases.js';
import type { Scan } from './scan.js';
import { appendedFlags, searchOf } from './search.js';

/** The names that it leaves out. Also `##`, which can build one. */
const mayNeedMore =
  /\b_*(?:cuda[A-Z]|CU(?:DA[a-z]|[a-z_]|DART|DA_(?!ARCH|TS_))|(?:tex|surf)(?:[123]D|Cube)|TEXTURE_|SURFACE_|(?:MAJOR|MINOR)_VERSION|PATCH_LEVEL|libraryProperty)|RTC_MINIMAL|<<<|##/;
/** The headers of ours and of the toolkit that are quick to parse, and use none of those names. */
const smallHeader = /^(?:cuda_ts\/\w+|cuda_fp16|cuda_bf16|std(?:def|int|io)|math)\.h$/;
/** Flags of precompiled headers, which a new flag would not match, and of code that is debugged or linked later. */
const needsFullHeader =
  /pch|minimal|lto|link-time|rdc|relocatable|device-c|device-debug|^-(?:dc|G|ewp)|whole-program/;

/** Whether it includes only its own headers and small ones. A name in `std` brings in libcu++. */
export function hasSmallHeaders({ main, headers }: Scan): boolean {
  return [main, ...headers.values()].every(
    ({ text = '', includes, computed, targets }) =>
      computed.length === 0 &&
      includes.every((include) => targets.has(include) || smallHeader.test(include.name)) &&
      !/\bstd::/.test(text),
  );
}

/** Whether the text suggests that `--minimal` will do. If that compile fails, repeat it without the flag. */
export function seemsMinimal({ flags, headers }: CppJob, scan: Scan): boolean {
  if (!hasSmallHeaders(scan) || isOlder(releaseOf('NVRTC'), '12.4')) return false;
  const options = [...flags, ...appendedFlags()].filter(
    (flag) => !flag.startsWith('--include-path='),
  );
  if (options.some((flag) => needsFullHeader.test(flag) || mayNeedMore.test(flag))) return false;
  // Our own header brings in libcu++ if a flag or a name expression has a name in `std`.
  const hasOnlyDefinitions = (name: string): boolean =>
    name.startsWith('cuda-ts-implicit-') && !headers[name]?.includes('#include');
  if (!searchOf(flags).preIncludes.every(hasOnlyDefinitions)) return false;
  return [scan.main, ...scan.headers.values()].every(({ text = '' }) => !mayNeedMore.test(text));
}

/*
 * Every compile begins by parsing NVRTC's built-in header. `--minimal` leaves the runtime API,
 * textures and surfaces out of it, which saves a sixth of a small kernel's time and gives the same code.
 */
import type { CppJob } from '../backends/job.js';
import { isOlder, releaseOf } from '../backends/releases.js';
import type { Scan } from './scan.js';
import { appendedFlags, searchOf } from './search.js';

/** What it leaves out, and what could lead there unseen: pasted tokens, and libcu++ behind `std`. */
const mayNeedMore =
  /\b_*(?:cuda[A-Z]|CU(?:[a-z_]|DART|DA_(?!ARCH|TS_))|(?:tex|surf)(?:[123]D|Cube)|TEXTURE_|SURFACE_|std::)|RTC_MINIMAL|<<<|##/;
/** The system's headers that are known to need none of it. */
const selfContained = /^(?:cuda_ts\/\w+|cuda_fp16|cuda_bf16|std(?:def|int|io)|math)\.h$/;
/** A precompiled header is shared only by equal flags, and the other forms may show what was declared. */
const needsSameHeader =
  /pch|minimal|lto|link-time|rdc|relocatable|device-c|device-debug|^-(?:dc|G|ewp)|whole-program/;

/** Whether the text suggests that the flag will do. After a wrong yes, compile again without it. */
export function seemsMinimal({ flags }: CppJob, { main, headers, unknown }: Scan): boolean {
  if (unknown || isOlder(releaseOf('NVRTC'), '12.4')) return false;
  const options = [...flags, ...appendedFlags()].filter(
    (flag) => !flag.startsWith('--include-path='),
  );
  if (options.some((flag) => needsSameHeader.test(flag) || mayNeedMore.test(flag))) return false;
  if (searchOf(flags).preIncludes.some((name) => !name.startsWith('cuda-ts-implicit-')))
    return false;
  return [main, ...headers.values()].every(
    ({ text = '', includes, computed, targets }) =>
      computed.length === 0 &&
      includes.every((include) => targets.has(include) || selfContained.test(include.name)) &&
      !mayNeedMore.test(text),
  );
}

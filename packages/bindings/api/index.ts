import type { LibraryDescription } from './description.js';
import { driver } from './driver.js';
import { nvjitlink } from './nvjitlink.js';
import { nvrtc } from './nvrtc.js';

/** The toolkit whose headers define each major's entry points. */
export const releases = { 12: '12.9', 13: '13.2' } as const;

export type Major = keyof typeof releases;

export const majors: readonly Major[] = [12, 13];

/** The major whose signatures the plain entry points have. It never changes. */
export const plainMajor: Major = 13;

export const libraries: readonly LibraryDescription[] = [driver, nvrtc, nvjitlink];

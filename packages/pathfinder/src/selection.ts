import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { CATALOGUE, isPart, type PartName } from './catalogue/index.js';
import type { ComponentName } from './catalogue/names.js';
import { locateExtra } from './dependencies.js';
import { compatibleLocation } from './compatibility.js';
import { searchDriver } from './driver.js';
import { findHostCompiler } from './host-compiler/index.js';
import { noComponent, noNvcc, noToolkit } from './not-found.js';
import { chooseBest, type Choice } from './ranking.js';
import { findExtra } from './search/extras.js';
import {
  findInstallations,
  toToolkit,
  type Installation,
  type Location,
} from './search/installation.js';
import { Search } from './search/search.js';
import { MAJORS, requestedMajor } from './settings.js';
import type { FoundLibrary, FoundNvcc, Major, SelectedToolkit } from './types.js';
import { asMajor } from './version.js';

/** Choices are kept as environment data, which every worker started later inherits. */
export const choiceKey = (major?: Major): string => `@cuda-ts/pathfinder:2:${major ?? 'process'}`;

const isChoice = (value: unknown): value is Choice =>
  typeof value === 'object' && value !== null && 'installation' in value;

function recall(major?: Major): Choice | undefined {
  const value: unknown = getEnvironmentData(choiceKey(major));
  return isChoice(value) ? value : undefined;
}

/** One request's work. It searches at most once, and keeps its choices only if it succeeds. */
export class Selection {
  readonly #search: Search;
  readonly #made = new Map<Major | undefined, Choice>();
  readonly #found: Installation[] = [];
  readonly #unsearched: Generator<Installation, undefined>;

  constructor(search = new Search()) {
    this.#search = search;
    this.#unsearched = findInstallations(search);
  }

  /** The process's toolkit, or the best of another major. */
  choose(major: Major | undefined, required: readonly ComponentName[] = []): Choice | undefined {
    const own = this.#choice(undefined, major === undefined ? required : []);
    if (major === undefined) return own;
    if (own?.installation.major !== major) return this.#choice(major, required);
    if (!this.#made.has(undefined)) return own;
    // The process's choice is being made now and has this major, so it must meet the requirements.
    const choice = this.#best(major, required);
    if (choice !== undefined) this.#made.set(undefined, choice);
    return choice;
  }

  locate(
    name: ComponentName,
    major: Major | undefined,
    choice: Choice | undefined,
    isLocal = false,
  ): Omit<FoundLibrary, 'name'> {
    if (!isPart(name)) {
      const toolkit = choice === undefined ? [] : [choice.installation];
      return locateExtra(this.#search, name, this.#majorsFor(major, choice), toolkit, isLocal);
    }
    if (choice === undefined) throw this.miss(major, [name]);
    return this.#locatePart(name, choice);
  }

  #locatePart(name: PartName, { installation }: Choice): Location {
    const location = compatibleLocation(this.#search, name, installation, this.#installations());
    if (location !== undefined) return location;
    throw noComponent(this.#search, name, installation, this.#found);
  }

  nvcc({ installation }: Choice): FoundNvcc {
    const [nvcc, crt] = (['binary:nvcc', 'headers:crt'] as const).map((name) =>
      compatibleLocation(this.#search, name, installation, this.#installations()),
    );
    const hostCompiler = findHostCompiler(this.#search, nvcc?.path, crt?.path);
    if (nvcc === undefined || hostCompiler === undefined) {
      throw noNvcc(this.#search, installation, { nvcc: !!nvcc, hostCompiler: !!hostCompiler });
    }
    const { path, version, foundVia } = nvcc;
    return { name: 'nvcc', path, version, foundVia, hostCompiler };
  }

  describe({ installation, reason }: Choice): SelectedToolkit {
    const toolkit = toToolkit(installation, this.#search);
    return { ...toolkit, major: asMajor(toolkit.major), reason };
  }

  miss(major: Major | undefined, required: readonly ComponentName[]): Error {
    return noToolkit(this.#search, major ?? requestedMajor(), required);
  }

  /** A toolkit without NVRTC is not remembered, since that would hide one that is installed later. */
  keep(): void {
    for (const [major, choice] of this.#made) {
      if (choice.installation.locations.nvrtc) setEnvironmentData(choiceKey(major), choice);
    }
  }

  /** The toolkits in search order. The search goes only as far as a caller reads. */
  *#installations(): Generator<Installation> {
    for (let index = 0; ; index++) {
      const installation = this.#found[index] ?? this.#unsearched.next().value;
      if (installation === undefined) return;
      this.#found[index] = installation;
      yield installation;
    }
  }

  *#eligible(
    major: Major | undefined,
    required: readonly ComponentName[],
  ): Generator<Installation> {
    const majors: readonly number[] = major === undefined ? MAJORS : [major];
    for (const installation of this.#installations()) {
      if (!majors.includes(installation.major)) continue;
      const missing = required.filter((name) => !this.#canHave(installation, name));
      if (missing.length === 0) yield installation;
      else this.#search.note(installation.root, `lacks ${missing.join(', ')}`);
    }
  }

  #canHave(installation: Installation, name: ComponentName): boolean {
    const found = isPart(name)
      ? compatibleLocation(this.#search, name, installation, this.#installations())
      : findExtra(new Search(this.#search), CATALOGUE[name], [installation.major], [installation]);
    return found !== undefined;
  }

  /** The majors that cuBLAS or another extra may be built for, best first. A toolkit without NVRTC rules none out. */
  #majorsFor(major: Major | undefined, choice: Choice | undefined): number[] {
    const own = choice?.installation;
    const settled = major ?? (own?.locations.nvrtc ? own.major : requestedMajor());
    if (settled !== undefined) return [settled];
    const newest = searchDriver(new Search(this.#search))?.cudaMajor ?? 13;
    return newest < 13 ? [12] : [13, 12];
  }

  #choice(major: Major | undefined, required: readonly ComponentName[]): Choice | undefined {
    const kept = recall(major);
    if (kept !== undefined) return kept;
    const choice = this.#best(major ?? requestedMajor(), required);
    if (choice !== undefined) this.#made.set(major, choice);
    return choice;
  }

  #best(major: Major | undefined, required: readonly ComponentName[]): Choice | undefined {
    const driver = searchDriver(new Search(this.#search));
    const choice = chooseBest(this.#eligible(major, required), driver);
    const limits = [...(major === undefined ? [] : [`CUDA ${major}`]), ...required];
    if (choice === undefined) return undefined;
    const unsupported = this.#found
      .slice(0, this.#found.indexOf(choice.installation))
      .filter((each) => !MAJORS.some((supported) => supported === each.major))
      .map(({ root, version }) => `${root} comes earlier but is CUDA ${version}, not 12 or 13.`);
    const asked = limits.length > 0 ? [`Asked for: ${limits.join(', ')}.`] : [];
    return { ...choice, reason: [choice.reason, ...unsupported, ...asked].join(' ') };
  }
}

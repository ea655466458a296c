// Makes each driver call of a scenario fail in turn, on the fake driver.
import { setTimeout } from 'node:timers/promises';
import { cuCtxGetCurrent, cuCtxSetCurrent } from '@cuda-ts/bindings/driver';
import { Device } from '@cuda-ts/core';
import { vi } from 'vitest';
import { sweep } from '../packages/core/dist/context/release.js';
import { type Census, changesSince, takeCensus } from './census.js';
import { fake } from './fake.js';

/** CUDA_ERROR_UNKNOWN, which does not end the context and which nothing recovers from. */
const status = 999;
/** How long a run may take to give everything back. Only a leak waits that long. */
const patienceMilliseconds = 2000;
/** A wait repeats its query for as long as it lasts. */
const mostQueries = 40;
const isQuery = (call: string) => call.endsWith('Query');
const destroys = (call: string) => /Destroy|Free|Unload|Release|Unmap|Close|Unregister/.test(call);

export interface FailureOptions {
  /** Calls that are not made to fail. */
  except?: string[];
  /** The only calls that are. */
  only?: string[];
  /** By call, the tallies that may keep one object if it fails. By default any one, if it destroys. */
  keeps?: Record<string, string[]>;
}

const keptByDefault = {
  cuMemUnmap: ['mappings', 'reservations'],
  cuMemRelease: ['chunks', 'descriptors'],
};

/** Keeps streams busy until it is disposed, and so also when the scenario throws. */
export function holding(...streams) {
  const handles = streams.map((stream) => stream.handle);
  for (const handle of handles) fake.hold(handle);
  return { [Symbol.dispose]: () => handles.splice(0).forEach((handle) => fake.resume(handle)) };
}

/** What `using` throws holds both errors, if disposing failed too. */
function isPlanted(error): boolean {
  if (!error) return false;
  return error.status === status || [error.cause, error.error, error.suppressed].some(isPlanted);
}

/** Runs the scenario, and then waits until `isSettled` accepts what has changed. */
async function observe(scenario: () => unknown, isSettled: (outcome) => boolean) {
  const outcome = { errors: [], warnings: [], calls: [], changes: {}, movedContext: false };
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation((message, options) => {
    outcome.warnings.push(`${options?.type}: ${String(message)}`);
  });
  try {
    const [before, caller] = [takeCensus(), cuCtxGetCurrent()];
    fake.takeCalls();
    try {
      await scenario();
    } catch (error) {
      outcome.errors.push(error);
    }
    for (const end = Date.now() + patienceMilliseconds; ; await setTimeout(1)) {
      sweep();
      outcome.changes = changesSince(before);
      outcome.calls.push(...fake.takeCalls());
      if (isSettled(outcome) || Date.now() > end) break;
    }
    outcome.movedContext = cuCtxGetCurrent() !== caller;
    cuCtxSetCurrent(caller);
    return outcome;
  } finally {
    warning.mockRestore();
    fake.takeLaunches();
  }
}

function hasLeaked(changes: Census, call = '', keeps: FailureOptions['keeps'] = {}) {
  const names = Object.keys(changes);
  const kept = keeps[call] ?? keptByDefault[call];
  if (!(kept || destroys(call)) || names.some((name) => changes[name] !== 1))
    return names.length > 0;
  return kept ? names.some((name) => !kept.includes(name)) : names.length > 1;
}

/** What is wrong with a run. `failed` is the call that failed in it, if one did. */
function faultsOf(outcome, failed?: string, keeps?: FailureOptions['keeps']): string[] {
  const { errors, warnings, changes, movedContext } = outcome;
  const isReport = (text) => failed && text.startsWith('CudaWarning') && text.includes('_UNKNOWN');
  return [
    failed && errors.length + warnings.length === 0 && 'nothing was reported',
    ...errors.map((error) => !(failed && isPlanted(error)) && `it threw ${error?.stack}`),
    ...warnings.map((text) => !isReport(text) && `it warned ${text}`),
    hasLeaked(changes, failed, keeps) && `it left ${JSON.stringify(changes)}`,
    movedContext && "it changed the caller's context",
  ].filter(Boolean);
}

async function runCleanly(scenario: () => unknown) {
  const outcome = await observe(scenario, ({ changes }) => !hasLeaked(changes));
  return { calls: outcome.calls, faults: [...faultsOf(outcome), ...fake.takeViolations()] };
}

async function runFailing(scenario: () => unknown, call: string, index: number, keeps) {
  const failedIn = ({ calls }) =>
    calls.filter((each) => each === call).length > index ? call : undefined;
  // How often a query is made depends on timing. Any other call is sure to come.
  const isSettled = (outcome) =>
    (failedIn(outcome) || isQuery(call)) &&
    faultsOf(outcome, failedIn(outcome), keeps).length === 0;
  fake.fail(call, status, index);
  const outcome = await observe(scenario, isSettled);
  fake.fail(call, status, -1);
  return [...faultsOf(outcome, failedIn(outcome), keeps), ...fake.takeViolations()];
}

/**
 * Runs `scenario` once for each driver call that it makes, with that call failing, and returns the
 * faults: `expect(await failEachCall(scenario)).toEqual([])`. A run is sound if the failure is thrown
 * or is a CudaWarning, all that was made is released but for an object whose own destroying failed,
 * the fake saw no violation, the caller's context is as it was, and the scenario works afterwards.
 *
 * The scenario closes what it makes, also when it throws: `using` does that. Its first run is not
 * looked at, so what is set up once and kept does not count. Device 1's context is the caller's.
 */
export async function failEachCall(scenario: () => unknown, options: FailureOptions = {}) {
  const { except = [], only, keeps } = options;
  const original = cuCtxGetCurrent();
  Device.get(1).setCurrent();
  try {
    await scenario();
    // What is released in the background is to be gone before the counting begins.
    for (let last; last !== (last = JSON.stringify(takeCensus())); await setTimeout(30)) sweep();
    const { calls, faults } = await runCleanly(scenario);
    if (faults.length > 0) return faults.map((fault) => `With no failure, ${fault}`);

    const names = [...new Set<string>(calls)].filter(
      (name) => !except.includes(name) && (only?.includes(name) ?? true),
    );
    if (names.length === 0) return ['The scenario makes no call that could fail'];
    for (const name of names) {
      const count = calls.filter((each) => each === name).length;
      for (let i = 0; i < (isQuery(name) ? Math.min(count, mostQueries) : count); i++) {
        const during = await runFailing(scenario, name, i, keeps);
        const after = (await runCleanly(scenario)).faults;
        faults.push(
          ...during.map((fault) => `When ${name} #${i + 1} failed, ${fault}`),
          ...after.map((fault) => `After ${name} #${i + 1} had failed, ${fault}`),
        );
      }
    }
    return faults;
  } finally {
    cuCtxSetCurrent(original);
  }
}

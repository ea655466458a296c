import { type CUmemoryPool, CUmemPool_attribute as Attribute } from '@cuda-ts/bindings/driver';
import { flushEndedWorkers } from '@cuda-ts/bindings/support';
import type { Device } from '@cuda-ts/core';
import type { Allocator } from '../../allocation/block.js';
import { settleFrees } from '../../allocation/free.js';
import { keepEverything, Pool } from '../../allocation/pool.js';
import { checkBoolean, checkInteger, checkOptions } from '../../common/checks.js';
import { invalidState, unsupportedOption } from '../../common/errors.js';
import { requireLinux } from '../../common/platform/index.js';
import { outsideCapture } from '../../context/capture-mode.js';
import { sweep } from '../../context/release.js';
import { type SharedPool, sharePool } from '../sharing/pools.js';
import { MemoryResource } from './resource.js';

/** What the options of the resources that have a pool share. */
export interface PoolOptions {
  /** `false` asks the driver for each allocation. The default is a pool, where there are any. */
  readonly pooled?: boolean | undefined;
  /** The most bytes that the pool may hold. The driver rounds it up, often to 32 MiB. */
  readonly maxSize?: number | undefined;
  /** Whether other processes can import the pool and its arrays. */
  readonly shareable?: boolean | undefined;
}

/** How a pool keeps and reuses memory. */
export interface PoolSettings {
  /** The bytes that it keeps when a stream is waited for. It starts as `Infinity`. */
  readonly releaseThreshold: number;
  /** Reuse what another stream freed, if this one has waited for that. */
  readonly reuseFollowEventDependencies: boolean;
  /** Reuse what another stream freed, if that has happened by now. */
  readonly reuseAllowOpportunistic: boolean;
  /** Make this stream wait for another, in order to reuse what that frees. */
  readonly reuseAllowInternalDependencies: boolean;
}

/** How much memory a resource has, in bytes. */
export interface MemoryUsage {
  /** Taken from the system. */
  readonly reserved: number;
  /** The most that `reserved` has been. */
  readonly reservedHigh: number;
  /** Given out. */
  readonly used: number;
  /** The most that `used` has been. */
  readonly usedHigh: number;
}

const reuseFlags = {
  reuseFollowEventDependencies: 'CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES',
  reuseAllowOpportunistic: 'CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC',
  reuseAllowInternalDependencies: 'CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES',
} as const;
type ReuseFlag = keyof typeof reuseFlags;

/** Reads each option once. Those that only a pool can honour are refused without one. */
export function readPoolOptions(options: PoolOptions): PoolOptions {
  const { pooled, maxSize, shareable = false } = options;
  if (pooled !== undefined) checkBoolean('pooled', pooled);
  if (maxSize !== undefined) checkInteger('maxSize', maxSize, 1);
  checkBoolean('shareable', shareable);
  const needsPool = maxSize !== undefined ? 'maxSize' : shareable ? 'shareable' : undefined;
  if (needsPool && pooled === false) throw onlyForPools(needsPool);
  if (shareable) requireLinux('Sharing a pool', 'Share arrays of the default pool instead');
  return { pooled: needsPool ? true : pooled, maxSize, shareable };
}

export function onlyForPools(option: string): TypeError {
  const message = `${option} is an option of a pool, and so has no effect with { pooled: false }`;
  return unsupportedOption(message);
}

/** A resource that keeps what is freed for later allocations, unless it is not {@link pooled}. */
export abstract class PoolResource extends MemoryResource {
  readonly #pool: Pool | undefined;

  /** @hidden */
  protected constructor(device: Device, allocator: Allocator) {
    const pool = allocator instanceof Pool ? allocator : undefined;
    super(device, allocator, pool);
    this.#pool = pool;
  }

  /** @internal */
  protected get pool(): Pool {
    this.checkOpen();
    if (!this.#pool) throw invalidState('The resource has no pool');
    this.#pool.context.throwIfLost();
    return this.#pool;
  }

  /** Whether it has a pool. Without one, the members that concern a pool throw. */
  get pooled(): boolean {
    return this.#pool !== undefined;
  }

  /** Whether it made its pool, rather than borrowing the current one. */
  get ownsPool(): boolean {
    return this.#pool?.isOwned === true;
  }

  /** Its pool's handle, for the bindings. */
  get handle(): CUmemoryPool {
    return this.pool.handle;
  }

  /** Its pool's settings and counters, as they are now. */
  get attributes(): PoolSettings & MemoryUsage {
    const { pool } = this;
    const { reserved, used } = pool;
    const read = (key: Attribute): number => pool.attribute(key);
    const isSet = (name: ReuseFlag): boolean => read(Attribute[reuseFlags[name]]) !== 0;
    const threshold = read(Attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
    return {
      releaseThreshold: Number.isSafeInteger(threshold) ? threshold : Infinity,
      reuseFollowEventDependencies: isSet('reuseFollowEventDependencies'),
      reuseAllowOpportunistic: isSet('reuseAllowOpportunistic'),
      reuseAllowInternalDependencies: isSet('reuseAllowInternalDependencies'),
      reserved,
      reservedHigh: read(Attribute.CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH),
      used,
      usedHigh: read(Attribute.CU_MEMPOOL_ATTR_USED_MEM_HIGH),
    };
  }

  /** Changes the settings that are named. If one is refused, none is changed. */
  configure(settings: Partial<PoolSettings>): void {
    const flagNames = Object.keys(reuseFlags) as ReuseFlag[];
    checkOptions('configure', settings, ['releaseThreshold', ...flagNames]);
    const { releaseThreshold: threshold, ...flags } = settings;
    const given = flagNames.filter((name) => flags[name] !== undefined);
    for (const name of given) checkBoolean(name, flags[name]);
    if (threshold !== undefined && threshold !== Infinity)
      checkInteger('releaseThreshold', threshold);
    const { pool } = this;
    for (const name of given) pool.setAttribute(Attribute[reuseFlags[name]], Number(flags[name]));
    if (threshold === undefined) return;
    const bytes = threshold === Infinity ? keepEverything : BigInt(threshold);
    pool.setAttribute(Attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, bytes);
  }

  /** Starts `reservedHigh` and `usedHigh` again from where the pool is now. */
  resetHighs(): void {
    const { pool } = this;
    pool.setAttribute(Attribute.CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, 0n);
    pool.setAttribute(Attribute.CU_MEMPOOL_ATTR_USED_MEM_HIGH, 0n);
  }

  /** Plain JSON for {@link ImportedPool}. The pool must be `shareable`. */
  share(): SharedPool {
    return outsideCapture(() => sharePool(this.pool));
  }

  /** Gives unused memory back to the system. First wait for the streams that last used it. */
  trim(byteLengthToKeep = 0): void {
    checkInteger('byteLengthToKeep', byteLengthToKeep);
    sweep();
    const pool = this.pool;
    flushEndedWorkers(false);
    outsideCapture(() => settleFrees(pool.context));
    pool.trim(byteLengthToKeep);
  }
}

import type { Device } from '@cuda-ts/core';
import { perform, sharedStep, type Step, type Steps } from '@cuda-ts/core/steps';

interface Entry<Value> {
  readonly value: Value;
  lastUse: number;
}

interface Pending<Value> {
  readonly step: Step<void>;
  value?: Value;
}

interface Policy<Value> {
  readonly release: (value: Value, device: Device) => void;
  /** The most that one device's values may weigh. The newest stays, whatever it weighs. */
  readonly capacity?: number;
  /** By default each weighs 1. */
  readonly weightOf?: (value: Value) => number;
}

/** Values that are slow to make, for each device. Beyond a capacity, the least recently used go. */
export class Cache<Value> {
  readonly #policy: Policy<Value>;
  readonly #entries = new Map<Device, Map<string, Entry<Value>>>();
  readonly #pending = new Map<string, Pending<Value>>();
  #uses = 0;

  constructor(policy: Policy<Value>) {
    this.#policy = policy;
  }

  get(device: Device, key: string): Value | undefined {
    const entry = this.#entries.get(device)?.get(key);
    if (entry) entry.lastUse = ++this.#uses;
    return entry?.value;
  }

  /** Callers that wait at once share one `make`. After a wait, the value may have been evicted. */
  *obtain(device: Device, key: string, make: () => Steps<Value>): Steps<Value> {
    const known = this.get(device, key);
    if (known !== undefined) return known;
    const name = `${device.ordinal} ${key}`;
    const pending: Pending<Value> = this.#pending.get(name) ?? {
      step: sharedStep(() => this.#make(device, key, make, pending)),
    };
    this.#pending.set(name, pending);
    try {
      yield* perform(pending.step);
    } finally {
      if (this.#pending.get(name) === pending) this.#pending.delete(name);
    }
    return pending.value as Value;
  }

  clear(): void {
    for (const device of this.#entries.keys()) this.#trim(device, 0, 0);
  }

  *#make(
    device: Device,
    key: string,
    make: () => Steps<Value>,
    pending: Pending<Value>,
  ): Steps<void> {
    const value = yield* make();
    // A caller that cannot wait may have made its own meanwhile.
    const known = this.get(device, key);
    pending.value = known ?? value;
    if (known !== undefined) return this.#policy.release(value, device);
    const entries = this.#entries.get(device) ?? new Map<string, Entry<Value>>();
    this.#entries.set(device, entries.set(key, { value, lastUse: ++this.#uses }));
    this.#trim(device, this.#policy.capacity ?? Infinity, 1);
  }

  #trim(device: Device, capacity: number, fewest: number): void {
    const { release, weightOf = () => 1 } = this.#policy;
    const entries = this.#entries.get(device) as Map<string, Entry<Value>>;
    let weight = 0;
    for (const { value } of entries.values()) weight += weightOf(value);
    while (weight > capacity && entries.size > fewest) {
      const [key, { value }] = [...entries].reduce((a, b) => (a[1].lastUse < b[1].lastUse ? a : b));
      entries.delete(key);
      weight -= weightOf(value);
      release(value, device);
    }
  }
}

/** Joins parts into a key. A loop mostly repeats them, and a new string would have to be hashed. */
export class LastKey {
  #parts: readonly unknown[] = [];
  #key = '';

  of(parts: readonly (string | boolean)[]): string {
    let same = 0;
    while (same < parts.length && parts[same] === this.#parts[same]) same++;
    if (same < parts.length) [this.#parts, this.#key] = [parts, parts.join(' ')];
    return this.#key;
  }
}

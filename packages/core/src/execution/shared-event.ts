import {
  type CUevent,
  CUevent_flags,
  cuEventCreate,
  cuEventDestroy,
  cuIpcGetEventHandle,
  cuIpcOpenEventHandle,
} from '@cuda-ts/bindings/driver';
import { notSupported } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { queuesOf } from '../context/queue.js';
import { quietly } from '../context/release.js';
import { afterWork } from '../memory/freeing.js';
import {
  type Descriptor,
  fromBase64,
  seal,
  toBase64,
  unseal,
} from '../memory/sharing/descriptor.js';
import { claim, Lease } from '../memory/sharing/lease.js';
import { EventState, flagsOf } from './event-state.js';

/** An event, for {@link Device.importEvent}. */
export interface SharedEvent extends Descriptor<'event'> {
  /** The 64 bytes that another process opens, in base64. */
  readonly handle: string;
  /** The event in the exporter's process, in hexadecimal. */
  readonly address: string;
}

/** An event that others record and wait for too, and which must therefore keep its one handle. */
export class SharedEventState extends EventState {
  override readonly shareable = true;
  readonly #release: () => void;
  #lease: Lease | undefined;
  #shared: SharedEvent | undefined;

  private constructor(
    context: Context,
    handle: CUevent,
    release: () => void,
    blockingSync = false,
  ) {
    super(context, false, blockingSync);
    this.fixed = handle;
    // Whether anyone has recorded it cannot be known here. CUDA calls it complete until then.
    this.isRecorded = true;
    this.#release = release;
  }

  static create(context: Context, blockingSync: boolean): SharedEventState {
    if (!context.gpu.attribute('IPC_EVENT_SUPPORTED')) {
      throw notSupported(`Device ${context.gpu.ordinal} cannot share events`);
    }
    const flags = CUevent_flags.CU_EVENT_INTERPROCESS | flagsOf(false, blockingSync);
    const handle = context.run(() => cuEventCreate(flags));
    return new SharedEventState(context, handle, () => cuEventDestroy(handle), blockingSync);
  }

  static import(context: Context, descriptor: unknown): SharedEventState {
    const shared = unseal<SharedEvent>('event', context, descriptor);
    const unclaim = claim(shared.origin);
    // The driver refuses to open a handle in the process that made it.
    const isLocal = shared.origin.pid === process.pid;
    try {
      const handle = isLocal
        ? (BigInt(shared.address) as CUevent)
        : context.run(() => cuIpcOpenEventHandle(fromBase64(shared.handle)));
      const state = new SharedEventState(context, handle, () => {
        try {
          if (!isLocal) cuEventDestroy(handle);
        } finally {
          unclaim();
        }
      });
      state.#shared = structuredClone(descriptor as SharedEvent);
      return state;
    } catch (error) {
      unclaim();
      throw error;
    }
  }

  share(owner: object): SharedEvent {
    const { context, handle } = this;
    if (!this.#shared) {
      const bytes = context.run(() => cuIpcGetEventHandle(handle));
      this.#lease ??= new Lease(context);
      this.#lease.keepUntilClaimed(owner);
      const body = { handle: toBase64(bytes), address: `0x${handle.toString(16)}` };
      this.#shared = seal('event', context, this.#lease.origin, body);
    }
    return structuredClone(this.#shared);
  }

  protected override destroy(): void {
    const { context } = this;
    // Any of our streams may have been told to wait for it.
    const release = (): void => afterWork(context, [...queuesOf(context)], this.#release);
    quietly(context, () => (this.#lease ? this.#lease.revoke(release) : release()));
  }
}

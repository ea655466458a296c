// What a thread and its watchdog say to each other.
import type { MessagePort } from 'node:worker_threads';
import type { Failure } from './errors.js';

export const mostRanks = 1024;

/** A socket that only this machine can reach, or a TCP port. */
export type Address = { readonly path: string } | { readonly host: string; readonly port: number };

/** Where the ranks of a job meet, and what they must know to be let in. */
export interface Meeting {
  readonly address: Address;
  readonly secret: string;
}

/** What a communicator hands down to those that are made from it. */
export interface Settings {
  readonly ordinal: number;
  readonly connect: 'all' | 'collectives';
  readonly debug: boolean;
}

export interface Join extends Settings {
  readonly type: 'join';
  /** Or NCCL's own id, if there is to be no meeting. */
  readonly meeting: Meeting | Uint8Array;
  readonly rank: number;
  readonly size: number;
}

export interface Split {
  readonly type: 'split';
  readonly parent: number;
  readonly color: number | null;
  readonly order: number;
}

export interface Shrink {
  readonly type: 'shrink';
  readonly parent: number;
  readonly exclude: readonly number[];
}

/** A way to make a communicator. */
export type Forming = (Join | Split | Shrink) & { readonly timeout: number };

/** A call, as debug mode compares it. A collective has no peer. */
export interface Call {
  readonly name: string;
  readonly peer?: number;
  /** What has to be the same on both sides. */
  readonly data: string;
}

/** `key` names a request, and then the communicator that it has made. */
export type Request = { readonly key: number } & (
  | Forming
  | { readonly type: 'cancel' }
  /** At `close()`, when its work is then over, and when the device's other work is too. */
  | { readonly type: 'closing' | 'close' | 'free' }
  | { readonly type: 'fail'; readonly failure: Failure }
  | { readonly type: 'calls'; readonly calls: readonly Call[] }
  /** Before the communicators are closed for an exit, and after. */
  | { readonly type: 'exiting' }
  | { readonly type: 'exit'; readonly isPatient: boolean }
);

export interface Formed {
  readonly handle: bigint;
  readonly rank: number;
  readonly size: number;
  readonly parentRanks: readonly number[] | undefined;
  readonly isNative: boolean;
  readonly status: SharedArrayBuffer;
  /** Whether all ranks are in debug mode. */
  readonly comparesCalls: boolean;
}

export type Report = { readonly key: number } & (
  | { readonly type: 'done'; readonly formed: Formed | undefined }
  | { readonly type: 'refused'; readonly failure: Failure }
  | { readonly type: 'failed'; readonly failure: Failure }
);

export interface WatchdogData {
  readonly port: MessagePort;
  /** It is increased after each report, for a thread that blocks. */
  readonly bell: Int32Array;
}

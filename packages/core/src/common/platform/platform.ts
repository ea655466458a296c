import type { ChildProcess } from 'node:child_process';

/** What core needs that differs from one operating system to another. */
export interface Platform {
  readonly name: 'Linux' | 'Windows';
  /** The privileges that change a GPU's settings, as a message names them. */
  readonly privileges: string;
  /** Of C's `unsigned long` on the host. */
  readonly longBits: 32 | 64;

  /** The same path with `/` between its parts, which is how C++ names a header everywhere. */
  withSlashes(path: string): string;
  /** Whether `path` is in `folder`, at any depth. It follows no links. */
  isInside(folder: string, path: string): boolean;
  /** As the source of a regular expression: how an absolute path begins, and what divides it. */
  readonly pathSyntax: { readonly root: string; readonly separators: string };

  /** The codes of a call on a file that has failed only because the file is open somewhere. */
  readonly fileInUseCodes: readonly string[];
  /** Whether a file's times can be set through a descriptor that only reads it. */
  readonly canTouchWhileReading: boolean;
  /** The text that `write` puts in a file, for a library that writes only to a path. */
  captureFile(write: (path: string) => void): string;
  /**
   * Opens what `createMemoryFile(name)` gave a process as `fd`. If that has gone, this throws as
   * the system does, or gives undefined.
   */
  openMemoryFile(pid: number, fd: number, name: string): number | undefined;
  /** Completes "the process has ended or", for why such a file may be out of reach. */
  readonly outOfReach: string;

  /** Whether its C++ has `__int128`. */
  readonly hasInt128: boolean;

  /** The options of `spawn` for a child that must be able to clean up after this process has ended. */
  readonly survivorOptions: { readonly detached: boolean };
  /** Sends a signal. Where a child cannot catch one, this kills it and what it has started. */
  kill(child: ChildProcess, signal: NodeJS.Signals): void;
  /** The options of `spawn` for a child that `signalGroup` is to reach. */
  readonly groupOptions: { readonly detached: boolean };
  /** Signals such a child, and what it has started. One that has ended is no error. */
  signalGroup(child: ChildProcess, signal: NodeJS.Signals): void;
  /** Has that group killed if this process is. Returns the function that ends the arrangement. */
  guardGroup(pid: number): () => void;
  /** Whether the process that started this one, whose id was `pid`, has ended. */
  isOrphaned(pid: number): boolean;
  /** Whether a child has ended or is ending, if the system tells that before Node does. */
  isExiting(pid: number): boolean;
  /** The file that has a process's arguments, each ended by a NUL, if the system has one. */
  commandLineFile(pid: number): string | undefined;
}

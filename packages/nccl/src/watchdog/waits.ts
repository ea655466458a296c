/** Lets code wait until a condition holds. Whoever changes what conditions look at calls `notify`. */
export class Changes {
  readonly #waiting = new Set<() => void>();

  notify(): void {
    for (const look of this.#waiting) look();
  }

  /** Rejects with the signal's reason, unless the condition holds by then. */
  until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        if (holds()) resolve();
        else if (signal?.aborted) reject(signal.reason as Error);
        else return;
        this.#waiting.delete(look);
        signal?.removeEventListener('abort', look);
      };
      this.#waiting.add(look);
      signal?.addEventListener('abort', look);
      look();
    });
  }

  /** As {@link until}, but resolves with whether the condition holds. */
  untilOrAbort(holds: () => boolean, signal: AbortSignal): Promise<boolean> {
    return this.until(holds, signal).then(
      () => true,
      () => false,
    );
  }
}

export function untilAbort(signal: AbortSignal): Promise<unknown> {
  return new Changes().untilOrAbort(() => false, signal);
}

/** As `Promise.all`, but it rejects only when all have settled, so that the caller can clean up. */
export async function allToEnd(promises: readonly Promise<unknown>[]): Promise<void> {
  for (const outcome of await Promise.allSettled(promises)) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
}

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

function listenersOf(signal: AbortSignal): Set<() => void> {
  const known = listeners.get(signal);
  if (known) return known;
  const added = new Set<() => void>();
  listeners.set(signal, added);
  signal.addEventListener('abort', () => added.forEach((listener) => listener()), { once: true });
  return added;
}

/**
 * Awaits `pending`, and calls `listener` if the signal aborts meanwhile. A signal gets one real
 * listener however many calls share it, since Node warns of more than ten.
 */
export async function untilSettled<T>(
  pending: Promise<T>,
  signal: AbortSignal | undefined,
  listener: () => void,
): Promise<T> {
  if (!signal) return pending;
  if (signal.aborted) listener();
  const all = listenersOf(signal).add(listener);
  try {
    return await pending;
  } finally {
    all.delete(listener);
  }
}

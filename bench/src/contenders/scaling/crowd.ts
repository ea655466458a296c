import { accumulate, filled, oneThread, stream, takeTotal, total } from '../graph-work.js';
import { type Cases, timed } from '../serve.js';

type Case = Cases[string];

export const one = filled(1);

let alive: { readonly make: unknown; readonly members: readonly { close(): void }[] } | undefined;

/** Gives cases their crowd. It is made before the first of them, and closed before the next crowd. */
export function crowdOf<T extends { close(): void }>(
  make: () => T[],
): (prepare: (members: T[]) => Case) => Case {
  return (prepare) => {
    let prepared: Case | undefined;
    return (calls) => {
      if (alive?.make !== make) {
        for (const member of alive?.members ?? []) member.close();
        alive = { make, members: make() };
        stream.sync();
      }
      return (prepared ??= prepare(alive.members as T[]))(calls);
    };
  };
}

/** For calls that leave nothing on the device to count: each says whether it did its job. */
export function counted(call: () => boolean): Case {
  let done = 0;
  return timed(
    (calls) => {
      done = 0;
      for (let i = 0; i < calls; i++) if (call()) done++;
    },
    () => {
      stream.sync();
      return done;
    },
  );
}

export function allocateAndClose(): Case {
  return counted(() => {
    const buffer = stream.allocate(1024);
    buffer.close();
    return buffer.closed;
  });
}

export function launchOnOneStream(): Case {
  return timed((calls) => {
    for (let i = 0; i < calls; i++) stream.launch(accumulate, oneThread, one, total, 1);
  }, takeTotal);
}

// Ties a library's `WorkObserver` to the runs of its work.
import { show, wrongType } from '../common/errors.js';
import { type Context, perContext } from '../context/context.js';
import { type DriverStream, streamsOf, type Usable } from '../context/driver-stream.js';
import { checkAtEveryWait, type Report, startObserving } from '../context/failures.js';
import type { Scope } from '../work/scope.js';
import { type Check, CheckedWork } from './checked-work.js';
import type { WorkObserver } from './work-target.js';

const heardSignals = perContext(() => new WeakSet<AbortSignal>());
const capturedObservers = perContext(() => new WeakSet<WorkObserver>());

function listenTo(signal: AbortSignal, context: Context): void {
  const heard = heardSignals(context);
  if (heard.has(signal)) return;
  heard.add(signal);
  startObserving();
  signal.addEventListener('abort', () => {
    for (const { clock } of streamsOf(context)) (clock.watch as CheckedWork | undefined)?.foresee();
  });
}

function reportOf(error: unknown): Report {
  const { code } = Object(error) as { code?: unknown };
  return {
    code: typeof code === 'string' ? code : 'ERR_KERNEL_FAILED',
    message: error instanceof Error ? error.message : show(error),
    observed: { error },
  };
}

class ObserverCheck implements Check {
  constructor(private readonly observer: WorkObserver) {}

  read(): Report | undefined {
    try {
      this.observer.onDone?.();
    } catch (error) {
      return reportOf(error);
    }
    return this.foresee();
  }

  foresee(): Report | undefined {
    const { signal } = this.observer;
    return signal.aborted ? reportOf(signal.reason) : undefined;
  }
}

const newCheck = (observer: WorkObserver): Check => new ObserverCheck(observer);

/** An observer of a graph's work. Each `observe` has its own, so each is told of every launch. */
class GraphObserver implements Usable {
  constructor(private readonly observer: WorkObserver) {}

  checkFor(): void {}

  prepareFor(stream: DriverStream): void {
    const { observer } = this;
    observer.onQueue?.();
    // What the library has recorded may no longer be fit to run.
    observer.signal.throwIfAborted();
    CheckedWork.of(stream).add(observer, newCheck);
  }

  retain(): () => void {
    return () => undefined;
  }
}

/** We do not hear of the launches of another library's graph, so the next wait of all rejects. */
function observeCaptured(context: Context, observer: WorkObserver): void {
  const known = capturedObservers(context);
  if (known.has(observer)) return;
  known.add(observer);
  const check = new ObserverCheck(observer);
  const stop = checkAtEveryWait(context, () => {
    const report = check.read();
    if (report) stop();
    return report;
  });
}

export function observe(scope: Scope, observer: WorkObserver): void {
  const signal = (observer as Partial<WorkObserver> | undefined)?.signal;
  if (!(signal instanceof AbortSignal)) {
    throw wrongType('The argument of observe()', 'an object with a signal', observer);
  }
  const { context, stream } = scope;
  listenTo(signal, context);
  if (!stream) return scope.use(new GraphObserver(observer), 'The observer');
  observer.onQueue?.();
  if (stream.isCaptured()) observeCaptured(context, observer);
  else CheckedWork.of(stream).add(observer, newCheck);
}

import { required } from '../facts.js';
import { namesIn } from '../names.js';
import { type FunctionPlan, type Lifetime, outputsOf, type Shape, sizeOf } from './model.js';
import { within } from './usage-tracker.js';

const isSameHandle = (a: Shape, b: Shape): boolean =>
  a.is === 'scalar' && b.is === 'scalar' && a.kind === b.kind && a.brand === b.brand;

/** `symbols` are those of the destroyer under which the object is listed. */
function lifetimes(
  maker: FunctionPlan,
  destroyer: FunctionPlan,
  symbols: string[],
): [Lifetime, Lifetime] {
  const [made] = outputsOf(maker);
  const member = made?.is === 'passed' ? made.member : undefined;
  const [taken, ...others] = destroyer.passed;
  const pointer = member?.is === 'plain' &&
    member.shape.is === 'pointer' && { offset: member.offset, to: member.shape.to };
  if (!pointer || !taken || others.length > 0 || !isSameHandle(pointer.to, taken)) {
    throw new Error(`${destroyer.name} does not take just its first output`);
  }
  const size = sizeOf(taken);
  return [
    {
      action: 'makes',
      handle: { offset: pointer.offset, size, indirect: true },
      destroyer: symbols,
    },
    { action: 'destroys', handle: { offset: 0, size, indirect: false }, destroyer: symbols },
  ];
}

/** Marks the functions that make a library's objects, and those that destroy them. */
export function addLifetimes(functions: FunctionPlan[], destroyers: Map<string, string>): void {
  const byName = Object.fromEntries(functions.map((plan) => [plan.name, plan]));
  for (const [name, names] of destroyers) {
    within(name, () => {
      const maker = required(byName, name, 'function');
      const all = namesIn(names).map((each) => required(byName, each, 'function'));
      for (const destroyer of all) {
        [maker.lifetime, destroyer.lifetime] = lifetimes(maker, destroyer, all[0]?.symbols ?? []);
      }
    });
  }
}

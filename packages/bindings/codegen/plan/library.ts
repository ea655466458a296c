import type { LibraryDescription, Names } from '../../api/description.js';
import { libraries, type Major, majors } from '../../api/index.js';
import { parseType } from '../c-type.js';
import { type Facts, readFacts, type RecordFacts, resolveName } from '../facts.js';
import { planFunction } from './functions.js';
import { addLifetimes } from './lifetimes.js';
import { UsageTracker, within } from './usage-tracker.js';
import type { FunctionPlan, LibraryPlan, Shape } from './model.js';
import { planRecord } from './records.js';
import { applyRules, pointersOf } from './rules.js';
import { Shapes } from './shapes.js';

function shapesOf(description: LibraryDescription, facts: Facts, usage: UsageTracker): Shapes {
  const described = usage.index(description.records ?? {}, facts.types, (name) =>
    resolveName(facts, name),
  );
  const records = new Map<string, Shape>();
  const shapes: Shapes = new Shapes(description, facts, usage, (name) => {
    const plan = (): Shape =>
      planRecord(shapes, name, facts.types[name] as RecordFacts, described.get(name));
    const shape = records.get(name) ?? within(name, plan);
    records.set(name, shape);
    return shape;
  });
  return shapes;
}

/** Joins facts and description, or throws at whatever it cannot be sure of. */
export function planLibrary(
  description: LibraryDescription,
  major: Major,
  facts: Facts,
  usage = new UsageTracker(),
): LibraryPlan {
  const shapes = shapesOf(description, facts, usage);
  const listed = (names?: Names): Set<string> =>
    new Set(usage.select(description, names, facts.functions));
  const described = usage.index(description.functions, facts.functions);
  const rules = applyRules(shapes);
  const [regular, unloading] = [listed(description.regular), listed(description.unloadsKernels)];
  const [onCpu, onGpu] = [listed(description.blocks?.cpu), listed(description.blocks?.gpu)];
  const unfinished = listed(description.inProgress?.from);

  const functions = Object.entries(facts.functions).map(([name, prototype]) =>
    within(name, (): FunctionPlan => {
      if (regular.has(name) && described.has(name)) throw new Error('it is described twice');
      const ruled = (!regular.has(name) && rules.get(name)) || {};
      const unchecked = pointersOf(prototype).filter((each) => !(each in ruled));
      if (unchecked.length > 0 && !regular.has(name) && !described.has(name)) {
        throw new Error(
          `check its pointers against the reference (${unchecked.join(', ')}), and add it to api/${description.name}.ts`,
        );
      }
      const blocks = onGpu.has(name) ? 'gpu' : onCpu.has(name) ? 'cpu' : undefined;
      const own = {
        ...(unfinished.has(name) && { notReady: description.inProgress?.status }),
        ...described.get(name),
      };
      return {
        ...planFunction(shapes, major, name, own, ruled),
        blocks,
        unloadsKernels: unloading.has(name),
      };
    }),
  );
  addLifetimes(functions, usage.index(description.destroyers ?? {}, facts.functions));
  const types = Object.keys(facts.types).flatMap((name) => {
    const kind = facts.types[resolveName(facts, name)]?.kind;
    return kind === 'opaque' || kind === 'callback'
      ? []
      : [[name, shapes.of(parseType(name))] as const];
  });
  return { description, major, facts, functions, types: new Map(types) };
}

/** Every library in every major. */
export function planAll(): LibraryPlan[] {
  const usage = new UsageTracker();
  const plans = majors.flatMap((major) =>
    libraries.map((each) => planLibrary(each, major, readFacts(major, each.name), usage)),
  );
  usage.check();
  return plans;
}

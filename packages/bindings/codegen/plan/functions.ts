import type { FunctionDescription } from '../../api/description.js';
import type { Major } from '../../api/index.js';
import type { Role } from '../../api/roles.js';
import { parseType } from '../c-type.js';
import { enumValues, required, resolveName } from '../facts.js';
import type { FunctionPlan, Retention, Returns, Shape, Step } from './model.js';
import { address, type Shapes } from './shapes.js';
import { asWords, Siblings } from './siblings.js';
import { StepPlanner } from './steps.js';

/** The limit on parameters in native/call/invoke.h, less the spare word. */
const mostParameters = 31;

function symbolsOf({ description, facts }: Shapes, major: Major, name: string): string[] {
  return description.symbols?.(name, major) ?? [required(facts.functions, name, 'function').symbol];
}

function planReturns(
  shapes: Shapes,
  type: string,
  described: FunctionDescription,
  steps: Step[],
): Returns {
  const { facts, description } = shapes;
  if (type === 'void') return { is: 'nothing' };
  if (type === 'ssize_t') return { is: 'byteCount' };
  if (type === 'CUfileError_t') return { is: 'fileStatus' };
  if (resolveName(facts, type) !== description.status || described.answersWithStatus) {
    return { is: 'value', shape: shapes.of(parseType(type)) };
  }
  if (described.notReady === undefined) return { is: 'status' };
  const notReady = required(enumValues(facts, type), described.notReady, 'status');
  return { is: steps.some(({ written }) => written) ? 'status' : 'query', notReady };
}

function planRetention(
  shapes: Shapes,
  siblings: Siblings,
  described: FunctionDescription,
): Retention | undefined {
  for (const action of ['keptBy', 'refreshes', 'releases'] as const) {
    const name = described[action];
    if (name === undefined) continue;
    const { base } = siblings.type(name);
    if (shapes.facts.types[base]?.kind !== 'alias') throw new Error(`${name} is not a handle`);
    const family = shapes.brandOf(base) ?? base;
    return { action, handle: siblings.place(name), family };
  }
  return undefined;
}

function planThread(
  { description }: Shapes,
  siblings: Siblings,
  steps: Step[],
): FunctionPlan['thread'] {
  const name = Object.keys(siblings.declared).find(
    (each) => siblings.type(each).base === description.threadBound,
  );
  if (name === undefined) return undefined;
  return {
    handle: siblings.place(name),
    isCreated: steps.some((step) => step.name === name && step.written),
  };
}

function planSizer(
  shapes: Shapes,
  major: Major,
  siblings: Siblings,
  name: string,
): NonNullable<(Step & { is: 'outputArrays' })['sizer']> {
  const types = Object.values(required(shapes.facts.functions, name, 'function').parameters);
  const handleType = types.find((type) => !type.includes('*'));
  const handle = Object.values(siblings.declared).find(({ type }) => type === handleType)?.offset;
  if (types.length !== (handle === undefined ? 1 : 2)) throw new Error(`${name} cannot size it`);
  return { symbols: symbolsOf(shapes, major, name), handle, countFirst: types[0] !== handleType };
}

/** The step that allocates output arrays, among the parameters or in a struct of theirs. */
function roomSteps(
  shapes: Shapes,
  major: Major,
  siblings: Siblings,
  planner: StepPlanner,
  steps: Step[],
): Step[] {
  const found = steps.flatMap((step): Step[] => {
    if (step.is !== 'passed' || step.member.is !== 'plain') return [];
    const { shape, offset } = step.member;
    const outputArrays =
      shape.is === 'pointer' && shape.to.is === 'record' && shape.to.record.outputArrays;
    return outputArrays
      ? [{ is: 'outputArrays', name: step.name, outputArrays, record: offset }]
      : [];
  });
  const outputArrays = siblings.outputArrays(planner.spare);
  const [name, role] =
    Object.entries(siblings.roles).find(([, each]) => each.role === 'list') ?? [];
  if (outputArrays && name && role?.role === 'list') {
    const sizer = role.sizedBy && planSizer(shapes, major, siblings, role.sizedBy);
    found.push({
      is: 'outputArrays',
      name: (role.reserve === 'given' ? role.capacity : undefined) ?? role.count ?? name,
      outputArrays,
      ...(sizer && { sizer }),
    });
  }
  if (found.length > 1) throw new Error('it has more than one set of output arrays');
  return found;
}

function passedAs(shapes: Shapes, spelling: string): Shape {
  const type = parseType(spelling);
  const isPointer = type.pointers > 0 || shapes.facts.types[type.base]?.kind === 'callback';
  return isPointer ? address : shapes.of(type);
}

export function planFunction(
  shapes: Shapes,
  major: Major,
  name: string,
  described: FunctionDescription,
  ruled: Record<string, Role>,
): Omit<FunctionPlan, 'blocks' | 'unloadsKernels'> {
  const facts = required(shapes.facts.functions, name, 'function');
  const parameters = Object.entries(facts.parameters);
  if (parameters.length > mostParameters) throw new Error('it has too many parameters');
  const siblings = new Siblings(shapes, asWords(parameters), described.parameters, ruled);
  // A count that the caller gives by pointer is an input, whatever is written to it afterwards.
  for (const role of Object.values(siblings.roles)) {
    const count =
      role.role === 'list' && role.reserve === 'given' ? (role.capacity ?? role.count) : undefined;
    if (count && siblings.type(count).pointers > 0) siblings.roles[count] = { role: 'in' };
  }
  const planner = new StepPlanner(shapes, siblings);
  const { renames = {}, olderSymbol } = described;
  for (const old of Object.keys(renames)) shapes.usage.note(renames, old, old in facts.parameters);
  const steps = planner.plan().map((step) => ({ ...step, name: renames[step.name] ?? step.name }));
  return {
    name,
    facts,
    symbols: [
      ...new Set([...symbolsOf(shapes, major, name), ...(olderSymbol ? [olderSymbol] : [])]),
    ],
    passed: parameters.map(([, type]) => passedAs(shapes, type)),
    steps: [...steps, ...roomSteps(shapes, major, siblings, planner, steps)],
    returns: planReturns(shapes, facts.returns, described, steps),
    retention: planRetention(shapes, siblings, described),
    thread: planThread(shapes, siblings, steps),
  };
}

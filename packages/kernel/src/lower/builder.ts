// Collects statements, and keeps JavaScript's order of evaluation while it does.
import { type Place, refuse } from '../errors.js';
import {
  contains,
  type Expression,
  hasEffect,
  type Statement,
  type Storage,
  type Variable,
} from '../ir.js';
import { read, scalar, type Value } from './values.js';

/** Of syntax nodes, with each call and each turn of an unrolled loop counted anew. */
const mostNodes = 100_000;

/** A loop's extent on the builder's clock. */
export interface Period {
  readonly start: number;
  end: number;
}

function mayChange(expression: Expression): boolean {
  if (expression.kind === 'read') return !expression.variable.isConstant;
  return expression.kind === 'load';
}

export class Builder {
  /** The loops around the present statement, outermost first. */
  readonly loops: Period[] = [];
  readonly arrays: Storage[] = [];
  /** The names of fields that some function assigns. An object in one is like a `let`'s. */
  readonly replaced = new Map<string, Place>();
  /** When a function was last assigned. It may outlive its scope, and reach the objects named there. */
  closureKeptAt = 0;
  #statements: Statement[] = [];
  #clock = 0;
  #nodes = 0;
  /** Counts the statements that may change what an earlier expression would give. */
  #changes = 0;

  /** A time that is later than all before. */
  tick(): number {
    return ++this.#clock;
  }

  /** Call for each piece of work, to bound the size of the result. */
  count(place: Place, nodes = 1): void {
    if ((this.#nodes += nodes) <= mostNodes) return;
    const problem = `With its calls inlined, the function has more than ${mostNodes} parts.`;
    refuse(place, `${problem} Call a helper from a loop, or split the kernel.`);
  }

  add(statement: Statement): void {
    if (
      statement.kind === 'assign' &&
      (!statement.variable?.isConstant || hasEffect(statement.value))
    ) {
      this.#changes++;
    }
    this.#statements.push(statement);
  }

  addAll(statements: readonly Statement[]): void {
    statements.forEach((each) => this.#statements.push(each));
  }

  assign(variable: Variable | undefined, value: Expression): void {
    this.count(value.place);
    this.add({ kind: 'assign', variable, value });
  }

  /** Evaluates it now, into a new constant. */
  hold(value: Expression, name = 'value'): Expression {
    const variable = { name, type: value.type, isConstant: true };
    this.assign(variable, value);
    return read(variable, value.place);
  }

  /** An expression that gives its present value, whatever runs later. */
  freeze(value: Expression, name?: string): Expression {
    return contains(value, mayChange) ? this.hold(value, name) : value;
  }

  /** For a value that is known not to be undefined only if the analysis finds it assigned. */
  require(value: Value): void {
    if (value.kind === 'scalar' && contains(value.expression, mayChange))
      this.hold(value.expression);
  }

  /**
   * As {@link freeze}, for all the expressions in a value. An object is copied if its name may be
   * assigned. Give `since` if all that could do so has been translated since that time.
   */
  freezeValue(value: Value, since?: number): Value {
    if (value.kind === 'scalar') return scalar(this.freeze(value.expression));
    if (value.kind === 'reference') {
      return { ...value, indices: value.indices.map((each) => this.freeze(each, 'index')) };
    }
    if (value.kind !== 'aggregate' || value.state === 'named' || value.state === 'fixed')
      return value;
    if (value.state === 'reassigned' && (value.overwrittenAt ?? 0) < (since ?? 0)) return value;
    const fields = new Map(
      [...value.fields].map(([key, each]) => [key, this.freezeValue(each, since)]),
    );
    if (value.state === 'literal') return { ...value, fields };
    markCopied(value);
    return { ...value, fields, state: 'literal' };
  }

  /** The statements that `work` adds, which then go nowhere else. */
  nest(work: () => void, start: Statement[] = []): Statement[] {
    const outer = this.#statements;
    this.#statements = start;
    work();
    this.#statements = outer;
    return start;
  }

  /** Evaluates from left to right. A value is frozen only if what follows could change it. */
  inOrder(steps: readonly (() => readonly Value[] | Value)[]): Value[] {
    const results = steps.map((step) => {
      let values: readonly Value[] = [];
      const statements = this.nest(() => {
        const result = step();
        values = 'kind' in result ? [result] : result;
      });
      return { values, statements, changes: this.#changes, time: this.tick() };
    });
    const all = this.#changes;
    const ordered: Value[] = [];
    results.forEach(({ values, statements, changes, time }) => {
      this.addAll(statements);
      values.forEach((each) => ordered.push(changes === all ? each : this.freezeValue(each, time)));
    });
    return ordered;
  }

  /** For a step whose statements have to come after a use of `earlier`, which is frozen if need be. */
  before<T>(earlier: Value, step: () => T): [Value, T] {
    const [changes, time] = [this.#changes, this.tick()];
    let result: T | undefined;
    const statements = this.nest(() => (result = step()));
    const kept = changes === this.#changes ? earlier : this.freezeValue(earlier, time);
    this.addAll(statements);
    return [kept, result as T];
  }
}

export function refuseSharedChange(place: Place): never {
  const problem =
    'This object is changed here, and elsewhere it is chosen by a condition or passed through a ' +
    'variable that is reassigned, where a kernel can only copy it.';
  return refuse(place, `${problem} Make a new object instead, as in p = { ...p, x: 1 }.`);
}

export function markCopied(value: Value & { kind: 'aggregate' }): void {
  if (value.changedAt) refuseSharedChange(value.changedAt);
  value.isCopied = true;
}

// Follows the facts of the variables through branches and loops.
import { type Facts, isBig, join, type Range } from '../facts.js';
import type { Expression, Label, Loop, Routine, Statement } from '../ir.js';
import { assignedBigRange, widenBig } from './bigints.js';
import { analyzeExpression, dtypeFacts } from './expressions.js';
import { type Precision, widenRange } from './numbers.js';
import { given, joinStates, type State } from './state.js';

function isSame(a: Facts, b: Facts): boolean {
  return a === b || (Object.keys(a) as (keyof Facts)[]).every((key) => a[key] === b[key]);
}

function widen(old: Facts, next: Facts): Facts {
  if (old === next) return old;
  return isBig(old) ? widenBig(old, next as typeof old) : widenRange(old, next as Range);
}

class Flow {
  readonly #precision: Precision;
  /** Undefined after a jump. */
  #state: State | undefined;
  /** The states of the jumps that are on their way to each label. */
  readonly #jumps = new Map<Label, State | undefined>();
  /** What each loop had come to at its last visit. Without it, nesting would take exponential time. */
  readonly #settled = new Map<Loop, State>();

  constructor(state: State, precision: Precision) {
    this.#state = state;
    this.#precision = precision;
  }

  /** Copies with facts, and without what can never be reached. */
  list(statements: readonly Statement[]): Statement[] {
    const copies: Statement[] = [];
    for (const statement of statements) {
      if (this.#state) copies.push(this.#statement(statement, this.#state));
    }
    return copies;
  }

  #analyze(expression: Expression, state: State): Expression {
    return analyzeExpression(expression, state, this.#precision);
  }

  #statement(statement: Statement, state: State): Statement {
    switch (statement.kind) {
      case 'assign': {
        const value = this.#analyze(statement.value, state);
        const { variable } = statement;
        if (variable)
          state.set(
            variable,
            value.type === 'bigint' ? assignedBigRange(variable, value) : (value.facts as Facts),
          );
        return { ...statement, value };
      }
      case 'if': {
        const test = this.#analyze(statement.test, state);
        this.#state = given(state, test, true);
        const [yes, afterYes] = [this.list(statement.yes), this.#state];
        this.#state = given(state, test, false);
        const no = this.list(statement.no);
        this.#state = joinStates(afterYes, this.#state);
        return { kind: 'if', test, yes, no };
      }
      case 'block': {
        const body = this.list(statement.body);
        this.#arriveAt(statement.label);
        return { ...statement, body };
      }
      case 'jump':
        this.#jumpTo(statement.label, state);
        this.#state = undefined;
        return statement;
      case 'loop':
        return this.#loop(statement, state);
    }
  }

  #jumpTo(label: Label, state: State): void {
    this.#jumps.set(label, joinStates(this.#jumps.get(label), state));
  }

  #arriveAt(label: Label): void {
    this.#state = joinStates(this.#state, this.#jumps.get(label));
    this.#jumps.delete(label);
  }

  #loop(loop: Loop, start: State): Loop {
    const settled = this.#settled.get(loop) ?? (new Map() as State);
    this.#settled.set(loop, settled);
    for (const [variable, facts] of settled) {
      const entering = start.get(variable);
      if (entering) start.set(variable, join(entering, facts));
    }
    for (;;) {
      const copy = this.#turn(loop, start);
      let hasGrown = false;
      for (const [variable, next] of this.#state ?? []) {
        const old = start.get(variable);
        const wider = old && widen(old, next);
        if (!wider || isSame(old, wider)) continue;
        start.set(variable, wider);
        settled.set(variable, wider);
        hasGrown = true;
      }
      this.#state = undefined;
      this.#arriveAt(loop.exit);
      if (!hasGrown) return copy;
    }
  }

  #turn(loop: Loop, start: State): Loop {
    const test = loop.test && this.#analyze(loop.test, start);
    if (test) this.#jumpTo(loop.exit, given(start, test, false));
    this.#state = test ? given(start, test, true) : new Map(start);
    const body = this.list(loop.body);
    this.#arriveAt(loop.next);
    return { ...loop, test, body, update: this.list(loop.update) };
  }
}

/** A copy of the routine, in which each expression has its facts. */
export function inferFacts<R extends Routine>(routine: R, precision: Precision): R {
  const state: State = new Map();
  for (const each of routine.parameters) {
    if ('type' in each && each.dtype) state.set(each, dtypeFacts(each.dtype));
  }
  return { ...routine, body: new Flow(state, precision).list(routine.body) };
}

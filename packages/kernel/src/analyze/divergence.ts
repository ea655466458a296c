// Refuses a barrier or a warp operation that only some of its threads may reach.
import { refuse } from '../errors.js';
import {
  Agreement,
  type Expression,
  type Label,
  operandsOf,
  type Statement,
  type Variable,
} from '../ir.js';
import { Lanes } from './lanes.js';

const problems = {
  barrier:
    'Not all threads of a block may reach this barrier: a condition, a loop or an earlier return depends on the thread. ' +
    'Put only the work under the condition, as in if (i < n) { … } gpu.syncThreads().',
  warp:
    'Not all threads of a warp may reach this: a condition, a loop or an earlier return may depend on the lane. ' +
    'Let every lane call it, with a neutral value, or test gpu.warp.index or gpu.index >> 5.',
};

/** The jumps out of some statements, each with the agreement on taking it. */
type Jumps = Map<Label, number>;

class Divergence {
  /** Set when something is found to differ between more threads than was known. */
  hasGrown = false;
  /** Of variables, and of loops by their exit: on taking another turn. */
  readonly #agreements = new Map<Variable | Label, number>();
  readonly #lanes = new Lanes((each) => this.#agreementOn(each) <= Agreement.warp);

  /** `outer` is the agreement on reaching the first. */
  list(statements: readonly Statement[], outer: number, jumps: Jumps): void {
    let reached = outer;
    for (const statement of statements) {
      const own: Jumps = new Map();
      this.#statement(statement, reached, own);
      for (const [label, agreement] of own) {
        jumps.set(label, Math.max(jumps.get(label) ?? 0, agreement));
        reached = Math.max(reached, agreement);
      }
    }
  }

  #statement(statement: Statement, reached: number, jumps: Jumps): void {
    switch (statement.kind) {
      case 'assign': {
        const { variable, value } = statement;
        if (value.kind === 'barrier' && reached > Agreement.block)
          refuse(value.place, problems.barrier);
        if (value.kind === 'warp' && reached > Agreement.warp) refuse(value.place, problems.warp);
        if (variable) this.#raise(variable, Math.max(reached, this.#agreementOn(value)));
        const inAllLanes = reached <= Agreement.warp ? value : undefined;
        if (variable && this.#lanes.assign(variable, inAllLanes)) this.hasGrown = true;
        return;
      }
      case 'if': {
        const inside = Math.max(reached, this.#agreementOn(statement.test));
        this.list(statement.yes, inside, jumps);
        return this.list(statement.no, inside, jumps);
      }
      case 'block':
        this.list(statement.body, reached, jumps);
        return void jumps.delete(statement.label);
      case 'jump':
        return void jumps.set(statement.label, reached);
      case 'loop': {
        const { test, body, update, next, exit } = statement;
        const inside = Math.max(
          reached,
          test ? this.#agreementOn(test) : 0,
          this.#agreements.get(exit) ?? 0,
        );
        this.list(body, inside, jumps);
        jumps.delete(next);
        this.list(update, inside, jumps);
        // Threads that leave take no part in later turns.
        this.#raise(exit, Math.max(0, ...jumps.values()));
        return void jumps.delete(exit);
      }
    }
  }

  #raise(key: Variable | Label, agreement: number): void {
    if (agreement <= (this.#agreements.get(key) ?? 0)) return;
    this.#agreements.set(key, agreement);
    this.hasGrown = true;
  }

  #agreementOn(expression: Expression): number {
    const ofOperands = expression.operands.reduce(
      (most, each) => Math.max(most, this.#agreementOn(each)),
      0,
    );
    switch (expression.kind) {
      case 'read':
        return this.#agreements.get(expression.variable) ?? Agreement.block;
      case 'input':
        return expression.input.agreement;
      case 'load':
        return expression.access.storage.space === 'local' ? Agreement.thread : ofOperands;
      case 'atomic':
      case 'random':
        return Agreement.thread;
      case 'warp':
        if (expression.name !== 'shuffle')
          return expression.name.startsWith('shuffle') ? ofOperands : Agreement.warp;
        return Math.max(Agreement.warp, this.#agreementOn(operandsOf(expression)[1]));
      default:
        return ofOperands > Agreement.warp && this.#lanes.splitsAtWarps(expression)
          ? Agreement.warp
          : ofOperands;
    }
  }
}

export function refuseDivergence(body: readonly Statement[]): void {
  const divergence = new Divergence();
  do {
    divergence.hasGrown = false;
    divergence.list(body, Agreement.block, new Map());
  } while (divergence.hasGrown);
}

import {
  type Assignment,
  hasEffect,
  type Label,
  type Loop,
  type Routine,
  type Statement,
  type Storage,
} from '../ir.js';
import { unary } from './code.js';
import { type Declaration, declarationsOf } from './declarations.js';
import type { Emitter } from './emitter.js';
import { codeAs } from './expressions.js';
import { type GuardedRun, guardedRunAt } from './guards.js';
import { emitStore } from './memory.js';

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** Sets elements `first`, `first + step` and so on to zero. */
export function clearing(emitter: Emitter, storage: Storage, first: string, step: string): string {
  const { shape } = storage;
  const count = shape.reduce((product: number, extent) => product * (extent as number), 1);
  return `js::clear(${emitter.names.of(storage)}${'[0]'.repeat(shape.length - 1)}, ${count}, ${first}, ${step});`;
}

class Writer {
  readonly #emitter: Emitter;
  readonly #end: Label;
  readonly #declarations: Map<Statement, Declaration[]>;
  /** The labels that a `goto` names. */
  readonly #targets = new Set<Label>();
  /** What `break` and `continue` mean here. */
  #innermost: { readonly exit: Label; readonly next: Label | undefined } | undefined;

  constructor(emitter: Emitter, { body, end }: Routine) {
    this.#emitter = emitter;
    this.#end = end;
    this.#declarations = declarationsOf(body);
  }

  list(statements: readonly Statement[]): string[] {
    const lines: string[] = [];
    let start: string | undefined;
    for (let i = 0; i < statements.length; i++) {
      const guarded = guardedRunAt(this.#emitter, statements, i);
      if (guarded) {
        lines.push(...this.#guarded(guarded));
        i += guarded.early.length + guarded.statements.length - 1;
        continue;
      }
      const [statement, next] = [statements[i] as Statement, statements[i + 1]];
      const all = this.#declarations.get(statement) ?? [];
      const own = all.find(
        ({ variable }) => statement.kind === 'assign' && statement.variable === variable,
      );
      for (const each of all) if (each !== own) lines.push(`${this.#declare(each)};`);
      const head = start;
      start = undefined;
      if (statement.kind !== 'assign') {
        const inner =
          statement.kind === 'loop' ? this.#loop(statement, head) : this.#control(statement);
        for (const line of inner) lines.push(line);
      } else if (own && own.assignmentCount > 1 && own.last === next && next.kind === 'loop') {
        // A loop's counter goes into its head.
        start = this.#assignment(statement, own);
      } else {
        lines.push(this.#assignment(statement, own));
      }
    }
    return lines;
  }

  #guarded({ early, statements, accesses, test, reports }: GuardedRun): string[] {
    const emitter = this.#emitter;
    const declarations = statements.flatMap((each) => this.#declarations.get(each) ?? []);
    const write = (areInRange: boolean): string[] => {
      emitter.tested = { accesses, areInRange };
      const lines = statements.map((each) => this.#assignment(each));
      emitter.tested = undefined;
      return lines;
    };
    return [
      ...this.list(early),
      ...declarations.map((each) => `${this.#declare(each)};`),
      `if (__builtin_expect(${test}, 1)) {`,
      ...indented(write(true)),
      '} else {  // Reports, and skips what is out of range.',
      ...indented([...reports, ...write(false)]),
      '}',
    ];
  }

  #declare({ variable }: Declaration): string {
    return `${this.#emitter.typeOf(variable)} ${this.#emitter.names.of(variable)}`;
  }

  #assignment({ variable, value }: Assignment, declaration?: Declaration): string {
    const emitter = this.#emitter;
    if (value.kind === 'store') return emitStore(emitter, value);
    // A thread that keeps failing ends, and the others may be waiting for it to end their loop.
    if (value.kind === 'barrier' && this.#innermost && emitter.hasBoundsChecks)
      return 'if (!js::syncAll()) return;';
    if (value.kind === 'clear') return clearing(emitter, value.storage, '0', '1');
    if (!variable) {
      const code =
        value.type === 'bigint'
          ? codeAs(emitter, value, 'unsigned long long')
          : emitter.code(value);
      return `${(hasEffect(value) && code.precedence === 0 ? code : unary('(void)', code)).text};`;
    }
    const target = declaration ? this.#declare(declaration) : emitter.names.of(variable);
    const { text } = codeAs(emitter, value, emitter.typeOf(variable));
    return `${declaration?.assignmentCount === 1 ? 'const ' : ''}${target} = ${text};`;
  }

  #control(statement: Exclude<Statement, Assignment | Loop>): string[] {
    if (statement.kind === 'jump') return [this.#jump(statement.label)];
    if (statement.kind === 'block')
      return ['{', ...indented(this.list(statement.body)), '}', ...this.#label(statement.label)];
    const given = this.#emitter.code(statement.test);
    const isInverted = statement.yes.length === 0 && statement.no.length > 0;
    const [test, yes, no] = isInverted
      ? [unary('!', given), statement.no, []]
      : [given, statement.yes, statement.no];
    const first = [`if (${test.text}) {`, ...indented(this.list(yes))];
    if (no.length === 0) return [...first, '}'];
    const [head = '', ...rest] = this.list(no);
    const isChain = no.length === 1 && no[0]?.kind === 'if' && head.startsWith('if (');
    return isChain
      ? [...first, `} else ${head}`, ...rest]
      : [...first, '} else {', ...indented([head, ...rest]), '}'];
  }

  #jump(label: Label): string {
    if (label === this.#end) return 'return;';
    if (label === this.#innermost?.exit) return 'break;';
    if (label === this.#innermost?.next) return 'continue;';
    this.#targets.add(label);
    return `goto ${this.#emitter.names.of(label)};`;
  }

  #label(label: Label): string[] {
    return this.#targets.has(label) ? [`${this.#emitter.names.of(label)}:;`] : [];
  }

  #loop({ test, body, update, next, exit }: Loop, start: string | undefined): string[] {
    const outer = this.#innermost;
    const isInHead = update.every(
      (each) => each.kind === 'assign' && each.variable && !this.#declarations.has(each),
    );
    this.#innermost = { exit, next: isInHead ? next : undefined };
    const condition = test ? this.#emitter.code(test).text : '';
    const inside = this.list(body);
    const steps = isInHead
      ? update.map((each) => this.#assignment(each as Assignment))
      : this.list(update);
    this.#innermost = outer;
    const head =
      start === undefined && (!isInHead || steps.length === 0)
        ? `while (${condition || 'true'}) {`
        : `for (${start ?? ';'} ${condition}; ${isInHead ? steps.map((each) => each.slice(0, -1)).join(', ') : ''}) {`;
    // A goto must not pass a declaration that stays in scope.
    const turn = this.#targets.has(next)
      ? ['{', ...indented(inside), '}', ...this.#label(next)]
      : inside;
    return [head, ...indented([...turn, ...(isInHead ? [] : steps)]), '}', ...this.#label(exit)];
  }
}

export function emitStatements(emitter: Emitter, routine: Routine): string[] {
  return new Writer(emitter, routine).list(routine.body);
}

// Blocks that can be left early. Most of their jumps can be written as an else.
import { jumpsTo, type Label, type Statement } from '../ir.js';
import type { Builder } from './builder.js';

/** Whether what follows these statements can never be reached from their end. */
export function alwaysJumps(statements: readonly Statement[]): boolean {
  return statements.some(
    (each) =>
      each.kind === 'jump' || (each.kind === 'if' && alwaysJumps(each.yes) && alwaysJumps(each.no)),
  );
}

/** The same statements, with fewer jumps to their own end. */
function withoutJumps(statements: readonly Statement[], end: Label): Statement[] {
  for (const [i, statement] of statements.entries()) {
    if (statement.kind === 'jump' && statement.label === end) return statements.slice(0, i);
    if (statement.kind !== 'if' || !jumpsTo([statement], end)) continue;
    const rest = statements.slice(i + 1);
    const { yes, no } = statement;
    // The rest must not be needed in both branches.
    if (rest.length > 0 && !alwaysJumps(yes) && !alwaysJumps(no)) continue;
    const finish = (branch: readonly Statement[]): Statement[] =>
      withoutJumps(alwaysJumps(branch) ? branch : [...branch, ...rest], end);
    return [...statements.slice(0, i), { ...statement, yes: finish(yes), no: finish(no) }];
  }
  return [...statements];
}

/** Adds the statements of `work`, which may jump to `label`. */
export function addBlock(builder: Builder, label: Label, work: () => void): void {
  const body = withoutJumps(builder.nest(work), label);
  builder.addAll(jumpsTo(body, label) ? [{ kind: 'block', label, body }] : body);
}

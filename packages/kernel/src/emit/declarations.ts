// Each variable is declared in the innermost block that has all its uses, just before the first.
import { expressionIn, forEachNode, listsIn, type Statement, type Variable } from '../ir.js';

export interface Declaration {
  readonly variable: Variable;
  /** The last statement that uses it, in the same block as the first. */
  readonly last: Statement;
  readonly assignmentCount: number;
}

interface Uses {
  /** The statements around the first use, outermost first, as far as they have the others too. */
  path: readonly Step[];
  last: Statement;
  assignmentCount: number;
}

interface Step {
  readonly list: readonly Statement[];
  readonly statement: Statement;
}

/** By the statement that they come before. */
export function declarationsOf(body: readonly Statement[]): Map<Statement, Declaration[]> {
  const all = new Map<Variable, Uses>();
  const use = (variable: Variable, path: readonly Step[], assignments: number): void => {
    if (variable.dtype) return;
    const uses = all.get(variable) ?? {
      path,
      last: path[0]?.statement as Statement,
      assignmentCount: 0,
    };
    all.set(variable, uses);
    let depth = 1;
    while (uses.path[depth] && uses.path[depth]?.list === path[depth]?.list) depth++;
    uses.path = uses.path.slice(0, depth);
    uses.last = path[depth - 1]?.statement as Statement;
    uses.assignmentCount += assignments;
  };
  const visit = (list: readonly Statement[], outer: readonly Step[]): void => {
    for (const statement of list) {
      const path = [...outer, { list, statement }];
      forEachNode(expressionIn(statement), (each) => {
        if (each.kind === 'read') use(each.variable, path, 0);
      });
      if (statement.kind === 'assign' && statement.variable) use(statement.variable, path, 1);
      for (const inner of listsIn(statement)) visit(inner, path);
    }
  };
  visit(body, []);

  const declarations = new Map<Statement, Declaration[]>();
  for (const [variable, { path, last, assignmentCount }] of all) {
    const { statement } = path.at(-1) as Step;
    const declaration = { variable, last, assignmentCount };
    if (!declarations.get(statement)?.push(declaration)) declarations.set(statement, [declaration]);
  }
  return declarations;
}

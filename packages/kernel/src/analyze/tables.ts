// A tuple's items are variables, since any might be changed. Where none is, it can be a constant table.
import { assignmentsIn, forEachExpression, type Statement } from '../ir.js';

export function foldTables(body: readonly Statement[]): void {
  const assignments = assignmentsIn(body);
  forEachExpression(body, (each) => {
    if (each.kind !== 'pick') return;
    const operands = each.operands.map((operand) => {
      const [only, another] = (operand.kind === 'read' && assignments.get(operand.variable)) || [];
      return only?.kind === 'constant' && !another ? { ...only } : operand;
    });
    Object.assign(each, { operands });
  });
}

// Writes an expression's form as the `Input` that tile.cuh reads.
import type { Form } from './expression.js';
import type { Callable } from './operator.js';

/** The program must have defined `pack`. */
export function inputSource(root: Form): string {
  const operators = new Map<Callable, string>();
  const members: { name: string; type: string; parameterType: string }[] = [];
  const arrays: { name: string; type: string }[] = [];
  const lines: string[] = [];

  const member = (type: string, parameterType = type): string => {
    const name = `input${members.length}`;
    members.push({ name, type, parameterType });
    return name;
  };
  const nameOf = (operator: Callable): string => {
    if (!operators.has(operator)) operators.set(operator, `operator${operators.size}`);
    return operators.get(operator) as string;
  };
  const expressionOf = (form: Form): string => {
    const type = form.element.cpp;
    switch (form.kind) {
      case 'array': {
        const name = member(`const ${type}*`, 'const void*');
        arrays.push({ name, type });
        return `loaded.${name}.items[i]`;
      }
      case 'scalar':
        return member(type);
      case 'table':
        return member('const void*');
      case 'position':
        return 'position';
      case 'candidate': {
        const value = valueOf(form.operands[0] as Form);
        return `candidate(${value}, ${nameOf(form.callee)}(${value}, checks))`;
      }
      case 'call': {
        const { callee } = form;
        const args = form.operands.map(valueOf);
        if ('define' in callee || callee.takesChecks) args.push('checks');
        return `${'define' in callee ? nameOf(callee) : callee.name}(${args.join(', ')})`;
      }
    }
  };
  const valueOf = (form: Form): string => {
    const expression = expressionOf(form);
    if (!('operands' in form)) return expression;
    lines.push(`const ${form.element.cpp} value${lines.length} = ${expression};`);
    return `value${lines.length - 1}`;
  };

  const result = valueOf(root);
  return `${Array.from(operators, ([operator, name]) => operator.define(name)).join('')}
using Value = ${root.element.cpp};
struct Input {
  ${members.map(({ name, type }) => `${type} ${name};`).join(' ')}
  struct Loaded { ${arrays.map(({ name, type }) => `Pack<${type}, pack> ${name};`).join(' ')} };
  template <class Visit> INLINE void for_each_array(Loaded& loaded, Visit visit) const {
    ${arrays.map(({ name }, slot) => `visit(${name}, loaded.${name}, ${slot});`).join(' ')}
  }
  INLINE Value evaluate(const Loaded& loaded, int i, Index position, checks& checks) const {
    ${[...lines, `return ${result};`].join('\n    ')}
  }
};
#define INPUT_PARAMETERS ${members.map(({ name, parameterType }) => `${parameterType} ${name}, `).join('')}
#define INPUT Input{${members.map(({ name, type }) => `(${type})${name}`).join(', ')}}
`;
}

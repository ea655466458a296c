import type { Role } from '../../api/roles.js';
import type { FunctionFacts } from '../facts.js';
import { namesIn } from '../names.js';
import type { Shapes } from './shapes.js';

type Roles = Record<string, Role>;

/** The parameters about which a prototype leaves something to guess. */
export function pointersOf({ parameters }: FunctionFacts): string[] {
  return Object.entries(parameters)
    .filter(([, type]) => type.replace(/^const char \*(const)?$/, '').includes('*'))
    .map(([name]) => name);
}

/** The roles that a library's rules give, by function. */
export function applyRules({ description, facts, usage }: Shapes): Map<string, Roles> {
  const { rules = {} } = description;
  const found = new Map<string, Roles>();
  for (const [family, rule] of Object.entries(rules)) {
    const named = Object.entries(rule).flatMap(([names, role]) =>
      namesIn(names).map((parameter) => [parameter, role] as const),
    );
    for (const name of usage.select(rules, family, facts.functions)) {
      const roles = found.get(name) ?? {};
      const pointers = pointersOf(facts.functions[name] as FunctionFacts);
      for (const [parameter, role] of named) {
        if (!usage.note(rule, parameter, pointers.includes(parameter))) continue;
        if (parameter in roles) throw new Error(`${name}: two rules meet at ${parameter}`);
        roles[parameter] = role;
      }
      found.set(name, roles);
    }
  }
  return found;
}

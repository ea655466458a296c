import type { FunctionPlan, LibraryPlan } from './model.js';

/** For each function of the plain entry point, the name of the one that serves it in another major. */
export function equivalents(
  plain: LibraryPlan,
  other: LibraryPlan,
  signatureOf: (plan: FunctionPlan) => string,
): Map<string, string> {
  const found = new Map<string, string>();
  for (const plan of plain.functions) {
    const revisions = other.functions.filter(
      ({ name }) => name === plan.name || name.replace(/_v\d+$/, '') === plan.name,
    );
    if (!revisions.some(({ name }) => name === plan.name)) continue;
    const alike = revisions.filter((each) => signatureOf(each) === signatureOf(plan));
    const match = alike.find(({ facts }) => facts.symbol === plan.facts.symbol) ?? alike[0];
    if (!match)
      throw new Error(`CUDA ${other.major} has no revision of ${plan.name} with its signature`);
    found.set(plan.name, match.name);
  }
  return found;
}

import { type Kind, parseType } from '../c-type.js';
import { scalarOf } from '../classify.js';
import type { LibraryPlan } from '../plan.js';

function sizeOf(kind: Kind): number {
  return Number(/\d+/.exec(kind)?.[0] ?? 64) / 8;
}

/** C++ that compiles only if the real header agrees with every fact that we build from. */
export function emitHeaderCheck({ description, facts }: LibraryPlan): string {
  const claims: string[] = [];
  for (const [name, { returns, parameters }] of Object.entries(facts.functions)) {
    claims.push(
      `std::is_same_v<decltype(${name}), ${returns}(${Object.values(parameters).join()})>`,
    );
  }
  for (const [name, type] of Object.entries(facts.types)) {
    const scalar = scalarOf(facts, parseType(name));
    if (scalar) claims.push(`sizeof(${name}) == ${sizeOf(scalar.kind)}`);
    if (type.kind === 'enum') {
      claims.push(...Object.entries(type.values).map(([key, value]) => `${key} == ${value}`));
    } else if (type.kind === 'struct') {
      claims.push(`sizeof(${name}) == ${type.size}`, `alignof(${name}) == ${type.alignment}`);
      for (const [field, { type: spelling, offset }] of Object.entries(type.fields)) {
        claims.push(
          `offsetof(${name}, ${field}) == ${offset}`,
          `std::is_same_v<decltype(${name}::${field}), ${spelling}>`,
        );
      }
    }
  }
  return `#include <${description.header}>

#include <cstddef>
#include <type_traits>

${claims.map((claim) => `static_assert(${claim});`).join('\n')}
`;
}

import { parseType } from '../c-type.js';
import { attributeTableName, scalarOf } from '../classify.js';
import type { FunctionPlan, LibraryPlan, StructPlan } from '../plan.js';

const blocking = { cpu: 'Blocks::kOnCpu', gpu: 'Blocks::kOnGpu', no: 'Blocks::kNo' };

function layout({ name, size, alignment, fields }: StructPlan): string {
  const rows = fields.map((field) => {
    const type =
      'scalar' in field ? `k${field.scalar.kind}, nullptr` : `kUint8, &k_${field.nested}`;
    return `{"${field.name}", ${field.offset}, ${type}}`;
  });
  return `constexpr Field k_${name}_fields[] = {${rows.join(', ')}};
constexpr Layout k_${name}{"${name}", ${size}, ${alignment}, k_${name}_fields};`;
}

function functionData({ name, parameters, attributeKinds }: FunctionPlan): string {
  const names = [...parameters.map((parameter) => `"${parameter.name}"`), 'nullptr'];
  const kinds = attributeKinds.map(({ key, kind }) => `{${key}, k${kind}}`);
  return [
    `constexpr const char* k_${name}_parameters[] = {${names.join(', ')}};`,
    ...(kinds.length > 0
      ? [`constexpr AttributeType ${attributeTableName(name)}[] = {${kinds.join(', ')}};`]
      : []),
  ].join('\n');
}

function functionRow(plan: FunctionPlan): string {
  const call = `Call<${plan.parameters.map(({ native }) => native).join(', ')}>`;
  const cells = [
    `"${plan.name}"`,
    `"${plan.symbols.join(' ')}"`,
    `"${plan.sizerSymbols.join(' ')}"`,
    `k_${plan.name}_parameters`,
    `Guarded<${call}::Blocking>`,
    plan.blocks ? `Guarded<${call}::Async>` : 'nullptr',
    blocking[plan.blocks ?? 'no'],
    plan.notReady,
  ];
  return `    {${cells.join(', ')}},`;
}

/** One library's table of functions. */
export function emitTable({ description: { name }, structs, functions }: LibraryPlan): string {
  return `#include "call/call.h"

namespace cudats {
namespace {

${structs.map(layout).join('\n')}
${functions.map(functionData).join('\n')}

constexpr Function kFunctions[] = {
${functions.map(functionRow).join('\n')}
};

}  // namespace

Library Describe_${name}() { return {"${name}", kFunctions}; }

}  // namespace cudats
`;
}

/** The list of an addon's libraries. */
export function emitLibraryList(plans: readonly LibraryPlan[]): string {
  const calls = plans.map(({ description }) => `Describe_${description.name}()`);
  return `#include "call/function.h"

namespace cudats {

${calls.map((call) => `Library ${call};`).join('\n')}

std::span<const Library> Libraries() {
  static const Library libraries[] = {${calls.join(', ')}};
  return libraries;
}

}  // namespace cudats
`;
}

/** Function pointer types for our own C++, which is built without CUDA's headers. */
export function emitAbi({ functions, facts }: LibraryPlan): string {
  const aliases = functions.map(({ name, parameters }) => {
    const types = parameters.map(({ type }) => `CType<k${scalarOf(facts, parseType(type))?.kind}>`);
    return `using ${name} = int32_t (*)(${types.join(', ')});`;
  });
  return `#pragma once

#include "call/scalar.h"

namespace cudats::abi {

${aliases.join('\n')}

}  // namespace cudats::abi
`;
}

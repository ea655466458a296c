import type { FunctionPlan, LibraryPlan, StructPlan } from '../plan.js';

function resultType({ parameters, notReady }: FunctionPlan): string {
  const outputs = parameters.filter(({ output }) => output);
  if (outputs.length > 1) {
    return `{ ${outputs.map(({ name, output }) => `${name}: ${output}`).join('; ')} }`;
  }
  return outputs[0]?.output ?? (notReady ? 'boolean' : 'void');
}

function functionExport(plan: FunctionPlan, reference: string): string {
  const inputs = plan.parameters
    .filter(({ input }) => input)
    .map(({ name, input }) => `${name}: ${input}`)
    .join(', ');
  const result = resultType(plan);
  const [type, binder] = plan.blocks
    ? [`{ (${inputs}): ${result}; async(${inputs}): Promise<${result}> }`, 'blockingFunction']
    : [`(${inputs}) => ${result}`, 'function'];
  return `/**
 * \`${plan.prototype}\`
 * @see ${reference}
 */
export const ${plan.name}: ${type} = /* @__PURE__ */ library.${binder}('${plan.name}');`;
}

function structExport({ name, fields }: StructPlan): string {
  const members = fields.map(
    (field) => `  ${field.name}?: ${'scalar' in field ? field.scalar.input : field.nested};`,
  );
  return `export interface ${name} {\n${members.join('\n')}\n}`;
}

function typeExports({ facts }: LibraryPlan): string[] {
  return Object.entries(facts.types).flatMap(([name, type]) => {
    if (type.kind === 'handle') return [`export type ${name} = Handle<'${name}'>;`];
    if (type.kind !== 'enum') return [];
    return [
      `export const ${name} = ${JSON.stringify(type.values, null, 2)} as const;`,
      `export type ${name} = (typeof ${name})[keyof typeof ${name}];`,
    ];
  });
}

function constantExports({ facts, description }: LibraryPlan): string[] {
  return Object.entries(description.constants ?? {}).map(([name, type]) => {
    const suffix = facts.types[type]?.kind === 'handle' ? `n as ${type}` : '';
    return `export const ${name} = ${facts.constants[name]}${suffix};`;
  });
}

/** An entry point: for the plan's major alone, or, if `plain`, for whichever the process uses. */
export function emitEntryPoint(plan: LibraryPlan, plain: boolean): string {
  const { name, file, status, reference } = plan.description;
  const source = plain ? '..' : '../..';
  const body = [
    ...typeExports(plan),
    ...plan.structs.map(structExport),
    ...constantExports(plan),
    `const library = new Library({ name: '${name}', file: '${file}', statuses: ${status}, major: ${
      plain ? 'undefined' : plan.major
    } });`,
    ...plan.functions.filter((fn) => !fn.nativeOnly).map((fn) => functionExport(fn, reference)),
  ].join('\n\n');
  const types = ['Bytes', 'Handle'].filter((type) => new RegExp(`\\b${type}\\b`).test(body));
  return `import { Library } from '${source}/library.js';
import type { ${types.join(', ')} } from '${source}/types.js';

export { CudaError } from '${source}/errors.js';

${body}
`;
}

// Moves the elements that are kept to the front, with select.cu.
import { sizeOf } from '@cuda-ts/core/arguments';
import { checkKind, type Element, elementOf, innerElement } from '../engine/element.js';
import { call, type Expression, positionInput, tested, type View } from '../engine/expression.js';
import { InputModule, inputModules, tilingFor } from '../engine/input-module.js';
import type { Job } from '../engine/job.js';
import { loadable } from '../engine/operands.js';
import { callableOf } from '../engine/operator.js';
import { prefixTree } from '../engine/prefix.js';
import type { OperatorOptions } from '../types.js';

function candidateOf({ cpp, size }: Element): Element {
  return innerElement(`Candidate<${cpp}>`, size);
}

/** The values, each with whether its flag is truthy. `what` names the flags. */
export function keptWhere(what: string, values: Expression, flags: Expression): Expression {
  checkKind(what, flags.form.element, 'numeric');
  return call({ name: 'candidate', returns: candidateOf(values.form.element) }, [values, flags]);
}

export function keptIf(
  values: Expression,
  predicate: unknown,
  options: OperatorOptions,
): Expression {
  const { element } = values.form;
  return tested(
    values,
    callableOf('keep', predicate, [element], elementOf('bool'), options),
    candidateOf(element),
  );
}

/** What follows the values that are kept: anything, the others, or a number. Only an index can have one but 0. */
export type Rest = 'unset' | 'others' | number;

const modules = inputModules();

/** `output` is contiguous, with a place for every candidate. `count` gets the number that are kept. */
export function compact(
  job: Job,
  candidates: Expression,
  rest: Rest,
  output: View,
  count: View,
): void {
  const input = loadable(job, candidates);
  const { shape, args, form } = input;
  const module = modules(input, [], () => {
    const tiling = tilingFor(input, { bytes: 128, pack: 1, packs: 32, output: form.element }, 512);

    return new InputModule(input, tiling, {
      files: ['select.cu'],
      usesCub: true,
      definitions: '',
    });
  });
  const size = sizeOf(shape);
  // With no elements, a block still writes the count.
  const config = { grid: Math.max(Math.ceil(size / module.tile), 1), block: module.tiling.threads };
  const isPadded = typeof rest === 'number';
  const counted = [output, count, count.itemSize === 8];
  const others = rest === 'others' ? job.temporary(output.shape, output.dtype) : null;
  const own = [others, isPadded, isPadded ? rest : 0, size, prefixTree(job, config.grid, 8)];
  job.launch(module, 'select', config, [...args, ...counted, ...own, module.layout.of(input)]);
  if (others) job.launch(module, 'append_others', config, [...counted, others, size]);
}

/** The positions of the truthy elements. */
export function positionsOf(flags: Expression, index: Element): Expression {
  const positions = call({ name: `convert<${index.cpp}>`, returns: index }, [
    positionInput(flags.shape),
  ]);
  return keptWhere('x', positions, flags);
}

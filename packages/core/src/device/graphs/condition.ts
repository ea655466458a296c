import { inspect } from 'node:util';
import { checkInteger, checkOptions } from '../../common/checks.js';
import { wrongType } from '../../common/errors.js';
import { bytesOfHandle, KernelHandle } from '../../context/handle.js';
import { Condition } from '../../graph/condition.js';
import type { Definition } from '../../graph/definition.js';

/** Options of {@link GraphDefinition.createCondition}. */
export interface ConditionOptions {
  /** Its value at the start of each run of the graph. By default it is 0, which is false. */
  readonly default?: number | boolean | undefined;
}

/**
 * A number that steers one `if`, `while` or `switch` node. A kernel of the same graph takes it as a
 * `cudaGraphConditionalHandle`, and sets it with `cudaGraphSetConditional()`.
 * @see docs/graphs.md#conditions
 */
export class GraphCondition extends KernelHandle<'integer'> {
  /** Its value at the start of each run. */
  readonly default: number;

  /** @internal */
  constructor(resource: Condition) {
    if (!(resource instanceof Condition)) {
      throw wrongType('A GraphCondition', 'made by createCondition()', resource);
    }
    super({ passedAs: 'integer', bytes: bytesOfHandle(resource.handle), resource });
    this.default = resource.initial;
  }

  /** @internal */
  [inspect.custom](): string {
    return `GraphCondition (default ${this.default})`;
  }
}

export function createCondition(definition: Definition, options: ConditionOptions): GraphCondition {
  checkOptions('createCondition', options, ['default']);
  const { default: given = 0 } = options;
  const value = typeof given === 'boolean' ? Number(given) : given;
  checkInteger('default', value, 0, 2 ** 32 - 1);
  definition.checkOpen();
  return new GraphCondition(new Condition(definition.root, value));
}

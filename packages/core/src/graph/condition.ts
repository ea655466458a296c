import {
  CU_GRAPH_COND_ASSIGN_DEFAULT,
  type CUgraphConditionalHandle,
  cuGraphConditionalHandleCreate,
} from '@cuda-ts/bindings/driver';
import { invalidState } from '../common/errors.js';
import type { Resource } from '../context/resource.js';
import type { Definition } from './definition.js';
import type { Node } from './node.js';

/** A number that a kernel sets and one conditional node reads. It lasts as long as its graph. */
export class Condition implements Resource {
  readonly handle: CUgraphConditionalHandle;
  /** The node that reads it. */
  node: Node | undefined;

  constructor(
    readonly root: Definition,
    readonly initial: number,
  ) {
    this.handle = root.context.run(() =>
      cuGraphConditionalHandleCreate(
        root.handle,
        root.nodeContext,
        initial,
        CU_GRAPH_COND_ASSIGN_DEFAULT,
      ),
    );
    root.conditions.push(this);
  }

  /** Its own graph does not ask, and a kernel that set it from anywhere else would fault. */
  checkFor(_context: unknown, what: string): never {
    throw invalidState(`${what} is a condition, which only the graph that made it can use`);
  }

  prepareFor(): void {}

  retain(): () => void {
    return () => undefined;
  }
}

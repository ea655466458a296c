/**
 * The checks that core makes of its arguments, so that a library's errors read the same and have the
 * same codes. In each, `what` names the argument.
 * @packageDocumentation
 */
export { checkBoolean, checkInteger, checkOneOf, checkOptions } from './common/checks.js';
export { type DebugMode, debugMode } from './common/debug-mode.js';
export {
  closedError,
  notContiguous,
  notSupported,
  outOfRange,
  wrongDevice,
  wrongType,
  wrongValue,
} from './common/errors.js';
export { untilAborted } from './common/steps.js';
export { refusePromise } from './context/capturing.js';
export { checkTarget } from './execution/work-target.js';
export { broadcastShapes, checkAxis, checkView, checkWritableView } from './views/checks.js';
export { checkShape, isSameShape, sizeOf } from './views/layout.js';

import { CudaNotFoundError, InstallError } from '../../packages/pathfinder/src/index.js';

/** Ends a task with a message and no stack trace. With no message, a tool has said it all. */
export class TaskFailure extends Error {}

/** Whether pathfinder has already put the problem and its cure into words. */
export function libraryFailure(error: unknown): error is Error {
  return error instanceof CudaNotFoundError || error instanceof InstallError;
}

/** Ends a task with a message and no stack trace. With no message, a tool has said it all. */
export class TaskFailure extends Error {
  readonly code = 'ERR_TASK_FAILED';
}

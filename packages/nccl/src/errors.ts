/** An error in the form that passes between threads and ranks. */
export interface Failure {
  readonly code: string;
  readonly message: string;
  /** The ranks that are to blame, if they are known. */
  readonly ranks?: readonly number[];
}

export const peerLost = 'ERR_PEER_LOST';

export function errorOf({ message, ...details }: Failure): Error {
  return Object.assign(new Error(message), details);
}

export function codedError(code: string, message: string): Error {
  return errorOf({ code, message });
}

export function failureOf(error: unknown): Failure {
  const { code, message, ranks } = Object(error) as Partial<Failure>;
  return {
    code: typeof code === 'string' ? code : 'ERR_INVALID_STATE',
    message: message ?? String(error),
    ...(ranks && { ranks }),
  };
}

/** "rank 2", or "ranks 2, 3". */
export function nameRanks(ranks: readonly number[]): string {
  const more = ranks.length > 8 ? ` and ${ranks.length - 8} more` : '';
  return `${ranks.length === 1 ? 'rank' : 'ranks'} ${ranks.slice(0, 8).join(', ')}${more}`;
}

/** `what` ends the sentence that begins with the rank. */
export function lossOf(rank: number, what: string): Failure {
  return { code: peerLost, message: `Rank ${rank} ${what}`, ranks: [rank] };
}

/** Whether NCCL's status means that a connection to another rank has broken. */
export function isNetworkError(code: string): boolean {
  return code === 'ncclRemoteError';
}

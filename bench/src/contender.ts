export const cases = {
  launchNothing: { title: 'launch, no arguments', addsToResult: false },
  launchSaxpy: { title: 'launch saxpy, 4 arguments', addsToResult: true },
  launchVaried: { title: 'the same, with a changing grid', addsToResult: true },
  launchAndWait: { title: 'launch saxpy and wait', addsToResult: true },
};

export type CaseName = keyof typeof cases;

/** One way of doing the cases. Its saxpy adds 1 to each element of an array of zeros. */
export interface Contender {
  /** Host nanoseconds per call over one batch. The stream is drained afterwards, untimed. */
  time(name: CaseName, calls: number): Promise<number>;
  /** The array's first element, which counts the launches of saxpy that really ran. */
  result(): Promise<number>;
  close(): void;
}

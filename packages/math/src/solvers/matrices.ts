// Batches of matrices as LAPACK has them: column-major, contiguous, and free to be overwritten.
import type { DeviceArray } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import { dtypes, isComplex, type View } from '../engine/dtypes.js';
import { cropped, sizeOf, transposed } from '../engine/layout.js';
import type { FloatName } from '../types.js';
import { addressesIn } from './calls.js';
import type { Failure, Info, Session } from './session.js';

const diagonals = ['as it is', 'real', 'ones'] as const;

const notFinite: Failure = { code: 'ERR_NOT_FINITE', explain: () => 'has a NaN or an infinity' };

export class Matrices {
  readonly batch: readonly number[];
  readonly rows: number;
  readonly columns: number;
  readonly count: number;
  /** Of the shape `[...batch, columns, rows]`. */
  readonly memory: DeviceArray<FloatName>;
  readonly #session: Session;

  /** Their contents are arbitrary. */
  constructor(session: Session, batch: readonly number[], rows: number, columns: number) {
    [this.#session, this.batch, this.rows, this.columns] = [session, batch, rows, columns];
    this.count = sizeOf(batch);
    this.memory = session.job.temporary([...batch, columns, rows], session.dtype);
  }

  static from(session: Session, source: View): Matrices {
    const [rows, columns] = source.shape.slice(-2) as [number, number];
    const matrices = new Matrices(session, source.shape.slice(0, -2), rows, columns);
    session.job.target.copy(source, matrices.view);
    return matrices;
  }

  static identity(
    session: Session,
    batch: readonly number[],
    rows: number,
    columns = rows,
  ): Matrices {
    const matrices = new Matrices(session, batch, rows, columns);
    session.job.target.fill(matrices.memory.buffer, 0);
    return matrices.keepTriangle('lower', 'ones');
  }

  /** Of the shape `[...batch, rows, columns]`. */
  get view(): View<FloatName> {
    return transposed(this.memory);
  }

  /** The view of each one's top left corner. */
  corner(rows: number, columns: number): View<FloatName> {
    return cropped(this.view, [...this.batch, rows, columns]);
  }

  get isEmpty(): boolean {
    return this.memory.size === 0;
  }

  /** The address of one matrix. */
  at(index: number): bigint {
    const bytes = index * this.rows * this.columns * dtypes[this.memory.dtype].size;
    return this.#session.address(this.memory) + BigInt(bytes);
  }

  /** Returns the address of an array of the matrices' addresses, from any one on. */
  pointers(): (first: number) => bigint {
    const pointers = this.#session.job.temporary([this.count], 'uint64');
    this.#session.launch(
      'point_at_each',
      this.memory,
      this.count,
      this.rows * this.columns,
      pointers,
    );
    return addressesIn(this.#session, pointers, 1);
  }

  /** Clears the other triangle. */
  keepTriangle(
    triangle: 'lower' | 'upper',
    diagonal: (typeof diagonals)[number] = 'as it is',
  ): this {
    const { memory, rows, columns } = this;
    const rest = [rows, columns, triangle === 'lower', diagonals.indexOf(diagonal)];
    this.#session.launch('keep_triangle', memory, memory.size, ...rest);
    return this;
  }

  conjugate(): this {
    const { memory } = this;
    if (isComplex(memory.dtype)) this.#session.launch('conjugate_all', memory, memory.size);
    return this;
  }

  /** A zero for each matrix, in which LAPACK's functions report a failure. */
  newInfo(): Info {
    return this.#session.job.zeros(this.batch, 'int32');
  }

  /** Notes in `info` the first element of each diagonal that cannot be divided by. */
  checkDiagonal(info: Info): Info {
    this.#session.launch('find_bad_pivot', this.memory, this.count * this.rows, this.rows, info);
    return info;
  }

  /** The libraries take a NaN for a zero, for a failure of another kind, or for a reason to run long. */
  *checkFinite(failure = notFinite): Steps<void> {
    const info = this.newInfo();
    this.#session.launch(
      'find_not_finite',
      this.memory,
      this.memory.size,
      this.rows * this.columns,
      info,
    );
    yield* this.#session.check(info, failure);
  }
}

/** A contiguous copy for the caller. */
export function resultOf<D extends FloatName | 'int32'>(
  session: Session,
  view: View<D>,
): DeviceArray<D> {
  const result = session.job.result(view.shape, view.dtype);
  session.job.target.copy(view, result);
  return result;
}

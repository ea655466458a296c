// Batches of matrices as LAPACK has them: column-major, contiguous, and free to be overwritten.
import type { DeviceArray } from '@cuda-ts/core';
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { isComplex, type View } from '../engine/dtypes.js';
import { type Job, read } from '../engine/job.js';
import { warpSize } from '../engine/kernels.js';
import { cropped, isLoadable, joinAxes, layoutOf, transposed } from '../engine/layout.js';
import type { FloatName } from '../types.js';
import { addressesIn } from './calls.js';
import { notFinite } from './error.js';
import type { Info, Session } from './session.js';

const triangles = [undefined, 'lower', 'upper'] as const;
const diagonals = [undefined, 'real', 'ones'] as const;

/** What a copy reads, by default all. Zeros stand for the other triangle. */
export interface Part {
  readonly triangle?: (typeof triangles)[number];
  readonly diagonal?: (typeof diagonals)[number];
  /** Gets a 1 for each matrix in which that is not finite. */
  readonly info?: Info;
}

interface Spaced {
  readonly view: View;
  readonly strides: readonly [step: number, down: number, across: number];
}

/** The matrices as our kernels read them, with one stride for the batch. It copies any others. */
export function evenlySpaced(job: Job, view: View): Spaced {
  const layout = layoutOf(view);
  const batch = joinAxes(layout.shape.slice(0, -2), layout.strides);
  if (view.size > 0 && (batch.length > 1 || !isLoadable(layout)))
    return evenlySpaced(job, job.copyOf(view));
  const [down, across] = layout.strides.slice(-2) as [number, number];
  return { view, strides: [batch[0]?.strides[0] ?? 0, down, across] };
}

/** As in kernels/matrices.cu. */
const stripLength = 16;

/** Makes `to` the transposes of `source`, so that it holds them column-major. None counts as zeros. */
function copyTransposed(
  session: Session,
  source: View | undefined,
  to: DeviceArray,
  part: Part,
): void {
  if (to.size === 0) return;
  const { job } = session;
  const [columns, rows] = to.shape.slice(-2) as [number, number];
  const from = source && evenlySpaced(job, source);
  job.target.enqueue(function copyMatrices(scope) {
    session.launch(
      'copy_matrices',
      to,
      (to.size / columns) * Math.ceil(columns / stripLength),
      rows,
      columns,
      from ? read(scope, from.view) : null,
      ...(from?.strides ?? [0, 0, 0]),
      triangles.indexOf(part.triangle),
      diagonals.indexOf(part.diagonal),
      part.info ?? null,
    );
  });
}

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

  static from(session: Session, source: View, part: Part = {}): Matrices {
    const [rows, columns] = source.shape.slice(-2) as [number, number];
    const matrices = new Matrices(session, source.shape.slice(0, -2), rows, columns);
    copyTransposed(session, source, matrices.memory, part);
    return matrices;
  }

  /**
   * A copy of `a`, after which the session is on its own stream. It must be finite: the libraries take
   * a NaN for a zero, for a failure of another kind, or for a reason to run long.
   */
  static *checked(session: Session, a: View, part: Part = {}): Steps<Matrices> {
    const info = session.newInfo();
    const matrices = Matrices.from(session, a, { ...part, info });
    yield* session.check(info, notFinite);
    yield* session.moveToOwnStream();
    return matrices;
  }

  static identity(
    session: Session,
    batch: readonly number[],
    rows: number,
    columns = rows,
  ): Matrices {
    const matrices = new Matrices(session, batch, rows, columns);
    copyTransposed(session, undefined, matrices.memory, { diagonal: 'ones' });
    return matrices;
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
    return addressesIn(this.#session, this.memory, this.rows * this.columns)(index);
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

  conjugate(): this {
    const { memory } = this;
    if (isComplex(memory.dtype)) this.#session.launch('conjugate_all', memory, memory.size);
    return this;
  }

  /** Notes in `info` the square matrices that have a column whose length is not 1. */
  checkUnitColumns(info: Info): void {
    this.#session.launch(
      'find_not_unit',
      this.memory,
      warpSize * this.count * this.rows,
      this.rows,
      info,
    );
  }

  /** Notes in `info` the first element of each diagonal that cannot be divided by. */
  checkDiagonal(info: Info): Info {
    this.#session.launch('find_bad_pivot', this.memory, this.count * this.rows, this.rows, info);
    return info;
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

/** The same for a part of matrices, which the copy may also check. */
export function resultOfPart(session: Session, view: View, part: Part): DeviceArray<FloatName> {
  const result = session.job.result(view.shape, session.dtype);
  const triangle = part.triangle && (part.triangle === 'lower' ? 'upper' : 'lower');
  copyTransposed(session, transposed(view), result, { ...part, triangle });
  return result;
}

// The algorithms of @cuda-ts/compute. Elements are float32, and int32 for bincount.
import { formatProblem, type Operation, type Problem } from '../contenders/compute/problem.js';
import { startNode, startPython } from '../harness/processes.js';
import { type Case, ours, type Suite, type Target } from '../harness/suite.js';
import { type Batches, nearBest, queued, warmed } from './on-arrays.js';
import { startWithNvcc, writeCubin } from './on-gpu.js';

type Shape = Problem['shape'];

const titles: Record<Operation, string> = {
  copy: 'Copy',
  map: '`map` of `a * x + y`',
  addBias: '`map` that adds a row to each',
  sum: '`sum`',
  sumRows: '`sum` of each row',
  sumColumns: '`sum` of each column',
  argmax: '`argmax`',
  scan: '`scan`',
  scanColumns: '`scan` down each column',
  sort: '`sort`',
  argsort: '`argsort`',
  filterPadded: '`filter.padded`, half kept',
  filter: '`filterSync`, half kept',
  bincount: '`bincount` into 256 bins',
  topk: '`topk`, 10 of each row',
  normal: '`random.normal`',
  newOperator: '`map` that compiles a new operator',
  newPredicate: '`filter.padded` that compiles a new predicate, with CUB precompiled',
  diskCache: "A process's first `sort`, from the disk cache",
};

function describe(extent: number): string {
  const [twos, tens] = [Math.log2(extent), Math.log10(extent)];
  if (extent >= 2 ** 20 && Number.isInteger(twos)) return `2^${twos}`;
  return extent >= 10 ** 6 && Number.isInteger(tens) ? `10^${tens}` : String(extent);
}

const problems = new Map<string, Problem>();

/** Its name is such as `sum1000` or `sumRows8192x8192`, and `sumHost16x16` by the host's clock. */
function define(
  operation: Operation,
  shape: Shape,
  batches: Batches,
  targets: readonly Target[] = [],
  clock: Problem['clock'] = 'gpu',
): Case {
  const name = `${operation}${clock === 'host' ? 'Host' : ''}${shape.join('x')}`;
  const title = `${titles[operation]}, ${shape.map(describe).join(' x ')}`;
  problems.set(name, { name, operation, clock, shape });
  return { name, title, ...batches, targets };
}

const small = { unit: 'µs', calls: 50, warmUpBatches: 60, timedBatches: 11 } as const;
const medium = { unit: 'µs', calls: 50, warmUpBatches: 30, timedBatches: 9 } as const;
const large = { unit: 'µs', calls: 10, warmUpBatches: 1, timedBatches: 9 } as const;
/** For cases in which some contender takes milliseconds. */
const slow = { unit: 'µs', calls: 3, warmUpBatches: 0, timedBatches: 5 } as const;
const once = { unit: 'ms', calls: 1, warmUpBatches: 0, timedBatches: 3 } as const;

const nearCub = (times: number): Target[] => [{ of: 'CUB', times }];

type Sizes = readonly [small: Shape, medium: Shape, large: Shape];
const flat: Sizes = [[10 ** 3], [10 ** 6], [2 ** 26]];
const square: Sizes = [
  [25, 40],
  [1000, 1000],
  [8192, 8192],
];
const wide: Sizes = [
  [1, 1000],
  [16, 62_500],
  [64, 2 ** 20],
];

/** The batches and the targets are those of the large size. */
const main: readonly (readonly [Operation, Sizes, Batches, Target[]?])[] = [
  ['copy', flat, large],
  ['map', flat, large, nearBest(1.03)],
  ['sum', flat, large, nearCub(1.05)],
  ['sumRows', square, large, nearBest(1.05)],
  ['sumColumns', square, large],
  ['argmax', flat, large, nearBest(0.9)],
  ['scan', flat, large],
  ['sort', flat, slow, nearCub(1.1)],
  ['argsort', flat, slow, nearCub(1.1)],
  ['filterPadded', flat, large, nearCub(1.25)],
  ['filter', flat, large],
  ['bincount', flat, large, nearCub(1.1)],
  ['topk', wide, slow, [{ of: 'PyTorch', times: 0.25 }]],
  ['normal', flat, large],
];

const [shortRows, longRows, odd] = [
  [2 ** 22, 16],
  [4, 2 ** 24],
  [8191, 8191],
];
const awkward: readonly (readonly [Operation, ...Shape[]])[] = [
  ['addBias', shortRows, odd],
  ['sumRows', shortRows, longRows, odd],
  ['sumColumns', [2 ** 24, 3], odd],
  ['scan', shortRows, longRows, odd],
  ['scanColumns', odd],
  ['sort', shortRows, longRows, odd],
  ['topk', [2 ** 18, 64], longRows],
];

const hostTime = (each: Case): Case => ({ ...each, title: `Host time of ${each.title}` });

// Small cases come first, so that V8 has optimized the calls before the large ones make a few.
const cases = [
  hostTime(define('map', [16, 16], queued, nearBest(0.8), 'host')),
  hostTime(define('sum', [16, 16], queued, nearBest(0.8), 'host')),
  ...main.map(([operation, [shape]]) => define(operation, shape, small)),
  ...main.map(([operation, [, shape]]) => define(operation, shape, medium)),
  ...main.map(([operation, [, , shape], ...rest]) => define(operation, shape, ...rest)),
  ...awkward.flatMap(([operation, ...shapes]) =>
    shapes.map((each) => define(operation, each, slow)),
  ),
  define('newOperator', [1000], once, [], 'host'),
  define('newPredicate', [1000], once, [], 'host'),
  define('diskCache', [1000], once, [], 'host'),
];

const cubFiles = ['main', 'histogram', 'map', 'reduce', 'scan', 'select', 'sort'];

export const compute: Suite = {
  name: 'compute',
  title: 'Array algorithms',
  needsGpu: true,
  cases,
  start(chosen) {
    const described = chosen.map(({ name }) => formatProblem(problems.get(name) as Problem));
    const args = [writeCubin('kernels'), ...described];
    const files = cubFiles.map((name) => `compute/${name}.cu`);
    return [
      startWithNvcc('CUB', files, args),
      startNode(ours, 'compute/main', described),
      startPython('CuPy', 'compute_cupy.py', args),
      startPython('PyTorch', 'compute_torch.py', args),
    ].map(warmed);
  },
};

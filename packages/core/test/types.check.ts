// Never run: `npm run typecheck` holds each line to its static type.
import {
  array,
  type DeviceArray,
  type ObjectCode,
  pointer,
  type Stream,
  StridedMemoryView,
  struct,
} from '@cuda-ts/core';
import { makeVector } from 'apache-arrow';
import ndarray from 'ndarray';

declare const code: ObjectCode;
declare const stream: Stream;
const one = { grid: 1, block: 1 };

const floats = await stream.upload(new Float32Array(1));
const integers = stream.zeros(1, 'int32');
const saxpy = code.getKernel('saxpy', ['float32', 'const float32*', 'float32*', 'uint64']);

stream.launch(saxpy, one, 2, floats, floats.slice({ step: 1 }), 3);
stream.launch(saxpy, one, 2, integers.buffer, null, 3n);
// @ts-expect-error too few arguments
stream.launch(saxpy, one, 2, floats, floats);
// @ts-expect-error the wrong element type
stream.launch(saxpy, one, 2, integers, floats, 3);
// @ts-expect-error an ordinary typed array
stream.launch(saxpy, one, 2, new Float32Array(1), floats, 3);
// @ts-expect-error a bigint for a float
stream.launch(saxpy, one, 2n, floats, floats, 3);

const Body = struct({ mass: 'float32', velocity: 'float32x3' });
const bodies = stream.zeros(1, Body);
const step = code.getKernel('step', [Body, pointer(Body), 'bool']);
stream.launch(step, one, { mass: 1, velocity: [0, 0, 0] }, bodies, true);
// @ts-expect-error a missing field
stream.launch(step, one, { mass: 1 }, bodies, true);
// @ts-expect-error floats for structs
stream.launch(step, one, { mass: 1, velocity: [0, 0, 0] }, floats, true);

const spans = code.getKernel('spans', [
  'span<const float32>',
  'mdspan<int32, ?, 3>',
  'span<struct>',
]);
stream.launch(spans, one, floats, integers, bodies);
// @ts-expect-error the wrong element type
stream.launch(spans, one, floats, floats, bodies);
// @ts-expect-error an address, which has no length
stream.launch(spans, one, 0n, integers, bodies);

const views = code.getKernel('views', [
  'view<const float32, 2>',
  'view<struct, 1>',
  'view<float32x2, 1>',
]);
const waves = stream.zeros(1, 'complex64');
stream.launch(views, one, floats, bodies, waves);
// @ts-expect-error the wrong element type
stream.launch(views, one, integers, bodies, waves);

(await stream.download(floats)) satisfies Float32Array<ArrayBuffer>;
(await stream.download(floats.buffer)) satisfies Uint8Array;
(await stream.download(floats.buffer, { into: new Int16Array(2) })) satisfies Int16Array;
(await stream.download(bodies)).get(0).mass satisfies number;
// @ts-expect-error the dtype shows in the result
(await stream.download(integers)) satisfies Float32Array;

const halves = await stream.upload(new Float32Array(1), { dtype: 'float16' });
halves satisfies DeviceArray<'float16'>;
stream.copy(floats.permute([0])) satisfies DeviceArray<'float32'>;
stream.fill(bodies, { mass: 1, velocity: [0, 0, 0] });
stream.fill(bodies.buffer, new Uint8Array(2));
// @ts-expect-error a number for a record
stream.fill(bodies, 1);

const Cell = struct({ id: '>i8', phase: 'complex64', bodies: array(Body, 2), name: '<U4' });
const cells = StridedMemoryView.from(new Uint8Array(), { dtype: Cell });
cells.get(0) satisfies { id: bigint; phase: { re: number; im: number }; name: string };
cells.field('bodies').field('mass').toTypedArray() satisfies Float32Array;
cells.field('phase').field('im') satisfies StridedMemoryView<'float32'>;
cells.reinterpret('int16').get(0) satisfies number;
// @ts-expect-error no such field
cells.field('mass');
// @ts-expect-error no fields at all
floats.field('x');

StridedMemoryView.from(ndarray(new Int16Array(1))) satisfies StridedMemoryView<'int16'>;
const tensor = { type: 'float16', dims: [1], data: new Uint16Array(1) } as const;
StridedMemoryView.from(tensor) satisfies StridedMemoryView<'float16'>;
StridedMemoryView.from(makeVector(new Int8Array(1))).get(0) satisfies unknown;
StridedMemoryView.fromDLPack(floats.toDLPack({ stream })).field('any').toTypedArray();
// @ts-expect-error what a foreign tensor holds is not known
StridedMemoryView.fromDLPack(0n).get() satisfies number;

const definition = stream.capture((c) => c.copy(floats) satisfies DeviceArray<'float32'>);
const builder = definition.start();
const steered = code.getKernel('steered', ['uint64', 'float32*']);
const node = builder.launch(
  steered,
  { grid: 2, block: 1, cluster: 2 },
  builder.createCondition(),
  floats,
);
const graph = definition.instantiate();
graph.setArguments(node, 0, floats);
graph.updateNode(node, { config: { grid: 4 } });
graph.updateNode(builder.fill(floats, 0), { value: 1 });
graph.setEnabled(node, false);
definition.after(node, builder.record()).join(builder);
node.parameters.config.grid satisfies number | readonly number[];
// @ts-expect-error a node keeps its kernel's signature
graph.setArguments(node, 0, integers);
// @ts-expect-error only a kernel has arguments
graph.setArguments(builder.record());
// @ts-expect-error a fill has no source
graph.updateNode(builder.fill(floats, 0), { source: floats });
// @ts-expect-error a condition is no pointer
builder.launch(steered, { grid: 1, block: 1 }, 0, builder.createCondition());
// @ts-expect-error nothing can be waited for in a graph
builder.sync();
(await stream.callback(() => Promise.resolve(1))) satisfies number;

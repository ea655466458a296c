// Never run: `npm run typecheck` holds each line to its static type.
import { type ObjectCode, pointer, type Stream, struct } from '@cuda-ts/core';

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

(await stream.download(floats)) satisfies Float32Array<ArrayBuffer>;
(await stream.download(floats.buffer)) satisfies Uint8Array;
(await stream.download(floats.buffer, { into: new Int16Array(2) })) satisfies Int16Array;
(await stream.download(bodies)).get(0).mass satisfies number;
// @ts-expect-error the dtype shows in the result
(await stream.download(integers)) satisfies Float32Array;

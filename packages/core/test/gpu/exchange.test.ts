import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import {
  array,
  Device,
  PinnedMemoryResource,
  pointer,
  Program,
  StridedMemoryView,
  struct,
} from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { folderWith, pattern, printed, runScript, sameBytes } from '../../../../test/support.js';
import { peerPath } from '../views/peer.js';
import { one, prelude } from './kernels.js';

/** Python's shared library, if it has one and the packages that are compared with. */
function findPython() {
  const probe = `
import importlib.util, os, sysconfig
assert all(map(importlib.util.find_spec, ('cupy', 'torch')))
print(os.path.join(*sysconfig.get_config_vars('LIBDIR', 'INSTSONAME')))`;
  const path = spawnSync('python3', ['-c', probe], { encoding: 'utf8' }).stdout?.trim();
  return path?.includes('.so') && existsSync(path) ? path : undefined;
}

describeOnGpu('records and exchange', () => {
  test('records reach a kernel by pointer and by value', async () => {
    const code = await new Program(`
      struct __attribute__((packed)) Tag { unsigned char kind; double weight; };
      struct alignas(32) Body { Tag tags[2]; float4 at; float2 phase; bool alive; };
      __global__ void add(Body* bodies, Body by, const Body more) {
        Body& body = bodies[threadIdx.x];
        body.tags[1].weight += by.tags[1].weight + more.tags[0].kind;
        body.at.w += by.at.w * threadIdx.x;
        body.phase.y = by.phase.y;
        body.alive = more.alive;
      }`).compile();
    const Tag = struct({ kind: 'uint8', weight: 'float64' }, { packed: true });
    const members = { tags: array(Tag, 2), at: 'float32x4', phase: 'complex64', alive: 'bool' };
    const Body = struct(members, { align: 32 });
    const tags = [1, 2].map((kind) => ({ kind, weight: kind / 4 }));
    const body = { tags, at: [1, 2, 3, 4], phase: { re: 5, im: 6 }, alive: true };
    const host = StridedMemoryView.from(new Uint8Array(3 * Body.itemSize), { dtype: Body });
    host.set(body, 2);

    using stream = Device.get().createStream();
    // By way of NumPy's description, which knows neither vectors nor alignment.
    using bodies = await stream.upload(
      StridedMemoryView.fromArrayInterface(host.toArrayInterface()),
    );
    const add = code.getKernel('add', [pointer(Body), Body, Body]);
    stream.launch(add, { ...one, block: 3 }, bodies, body, host.slice(2));
    const weights = await stream.download(bodies.field('tags').field('weight'));
    expect([...weights]).toEqual([0, 1.5, 0, 1.5, 0.25, 2]);
    expect((await stream.download(bodies)).get(1)).toMatchObject({
      at: [0, 0, 0, 4],
      phase: { re: 0, im: 6 },
      alive: true,
    });
  });

  test('a file is read into pinned memory, even if that is closed meanwhile', async () => {
    using stream = Device.get().createStream();
    const contents = pattern(2 ** 24);
    const file = await open(join(folderWith({ data: contents }), 'data'));
    const buffer = stream.allocate(contents.length, {
      resource: new PinnedMemoryResource(Device.get()),
    });
    await stream.done();
    await file.read(buffer.bytes(), { position: 0 });
    using uploaded = await stream.upload(buffer);
    const window = buffer.bytes().fill(0);
    const reading = file.read(window, { position: 0 });
    buffer.close();
    await reading;
    await file.close();
    expect(
      [window, await stream.download(uploaded)].map((each) => sameBytes(each, contents)),
    ).toEqual([true, true]);
  });

  test('pinned memory past 4 GiB is reached in windows', async () => {
    using stream = Device.get().createStream();
    using resource = new PinnedMemoryResource(Device.get(), {});
    using array = stream.empty(2 ** 32 + 16, 'uint8', { resource });
    stream.fill(array.slice({ start: -4 }), 8);
    await stream.done();
    array.bytes({ offset: 2 ** 32 + 13, length: 1 })[0] = 3;
    expect([...(await stream.download(array.slice({ start: -4 })))]).toEqual([8, 3, 8, 8]);
  });

  test("both protocols put the taker's work after the giver's", () => {
    const script = `${prelude}
      import { StridedMemoryView as View } from '@cuda-ts/core';
      const other = device.createStream();
      const array = stream.zeros(2, 'int32');
      for (const [value, take] of [
        () => View.fromDLPack(array.toDLPack({ stream: other }), { stream: other }),
        () => View.fromCudaArrayInterface(array.toCudaArrayInterface()),
      ].entries()) {
        stream.launch(code.getKernel('pause'), one, 100);
        stream.launch(code.getKernel('set'), one, array, value + 1);
        console.log((await device.createStream().download(take())).join());
      }`;
    expect(runScript(script)).toEqual(printed('1,0\n2,0'));
  });

  const python = findPython();

  describe.runIf(python)('with Python in this process, where it has CuPy and PyTorch', () => {
    test('NumPy, CuPy and PyTorch take our arrays, and we theirs', () => {
      const helpers = `
import ctypes, json, cupy, numpy, torch
api = ctypes.pythonapi
api.PyCapsule_New.restype, api.PyCapsule_GetPointer.restype = ctypes.py_object, ctypes.c_void_p
FRESH, USED = b'dltensor_versioned', b'used_dltensor_versioned'
class Ours:
    def __init__(self, address, device): self.address, self.device = address, device
    def __dlpack_device__(self): return self.device, 0
    def __dlpack__(self, **_): return api.PyCapsule_New(ctypes.c_void_p(self.address), FRESH, None)
def give(array, **options):
    capsule = ctypes.py_object(array.__dlpack__(max_version=(1, 0), **options))
    address = api.PyCapsule_GetPointer(capsule, FRESH)
    api.PyCapsule_SetName(capsule, USED)
    return str(address)`;
      const script = `${prelude}
        import { createRequire } from 'node:module';
        import { addressOf } from '@cuda-ts/bindings/support';
        import { StridedMemoryView as View, struct } from '@cuda-ts/core';
        const peer = createRequire(import.meta.url)(${JSON.stringify(peerPath)});
        const run = (text) => peer.runPython(Buffer.from(text + '\\n\\0'));
        const ask = (expression) => {
          const answer = Buffer.alloc(4096, ' ');
          run('text = json.dumps(' + expression + ').encode()');
          run('ctypes.memmove(' + addressOf(answer) + ', text, len(text))');
          return JSON.parse(answer);
        };
        peer.startPython(Buffer.from(${JSON.stringify(python)} + '\\0'));
        run(${JSON.stringify(helpers)});

        const host = View.from(Int32Array.of(0, 1, 2, 3, 4, 5), { shape: [2, 3] });
        console.log(ask('numpy.from_dlpack(Ours(' + host.slice({}, { step: -2 }).toDLPack() + ', 1)).tolist()').join());
        console.log(View.fromDLPack(BigInt(ask('give(numpy.arange(6.0)[::-2])'))).get(0));

        const array = await stream.upload(host, { dtype: 'bfloat16' });
        stream.launch(code.getKernel('pause'), one, 100);
        stream.fill(array.slice(0), 9);
        run('tensor = torch.from_dlpack(Ours(' + array.permute([1, 0]).toDLPack() + ', 2))');
        array.close();
        console.log(ask('tensor.tolist()').join());
        for (const made of ['torch.arange(6, device="cuda").reshape(2, 3).T', 'cupy.arange(6)[::-2]']) {
          const view = View.fromDLPack(BigInt(ask('give(' + made + ', stream=' + stream.handle + ')')));
          console.log((await stream.download(view)).join());
          view.close();
        }

        run('theirs = cupy.arange(6, dtype="c8")[1::2] * 1j');
        const described = ask('theirs.__cuda_array_interface__');
        console.log((await stream.download(View.fromCudaArrayInterface(described).field('im'))).join());
        const floats = await stream.upload(host, { dtype: 'float32' });
        const json = JSON.stringify(floats.slice({}, 1).toCudaArrayInterface(), (_, v) => typeof v === 'bigint' ? Number(v) : v);
        run('class Array: __cuda_array_interface__ = json.loads(' + JSON.stringify(json) + ')');
        run('face = Array.__cuda_array_interface__; face.update(descr=[tuple(d) for d in face["descr"]], **{k: tuple(face[k]) for k in ("shape", "strides", "data")})');
        console.log(ask('cupy.asarray(Array()).tolist()').join());`;
      const lines = ['2,0,5,3', '5', '9,3,9,4,9,5', '0,3,1,4,2,5', '5,3,1', '1,3,5', '1,4'];
      expect(runScript(script)).toEqual(printed(lines.join('\n')));
    });
  });
});

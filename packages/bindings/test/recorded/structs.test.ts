import { writeHostMemory } from '@cuda-ts/bindings';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded, thrownBy } from '../../../../test/support.js';
import { inventArguments, playKernels } from '../recorder/exercise.js';
import { Inventor, randomness } from '../recorder/invent.js';
import {
  called,
  entryPoint,
  major,
  peek,
  peekWord,
  plans,
  play,
  pokeWord,
  reset,
} from '../recorder/library.js';

const cu = entryPoint(`${major}/driver`);
const nvml = entryPoint(`${major}/nvml`);

/** Each place where a function takes or gives one struct that no sibling qualifies. */
const uses = plans.flatMap(({ description, functions }) =>
  functions.flatMap((plan) =>
    plan.steps.flatMap((step) => {
      const record = step.member?.shape?.to?.record;
      if (!record || step.member.key || record.outputArrays) return [];
      return [{ plan, step, record, call: entryPoint(`${major}/${description.name}`)[plan.name] }];
    }),
  ),
);
const inputs = uses.filter(({ step }) => step.argument !== undefined);
const outputOf = ({ plan, step }, result) =>
  plan.steps.filter(({ written }) => written && written !== 'on failure').length > 1
    ? result[step.name]
    : result;

const pairs = inputs.flatMap((setter) => {
  const getter = uses.find(({ step, record }) => step.written && record === setter.record);
  return getter ? [{ name: setter.plan.name, setter, getter }] : [];
});

test('a struct comes back from its own bytes as it was given', () => {
  expect(pairs.length).toBeGreaterThan(50);
  for (const { name, setter, getter } of pairs) {
    const property = fc.property(randomness, (random) => {
      const given = inventArguments(setter.plan, new Inventor(random));
      let returned;
      playKernels();
      // The getter is called from inside the setter, while the struct's pointers are good.
      play({
        [setter.plan.symbols[0]]: (...words) => {
          const bytes = peek(words[setter.step.member.offset / 8], setter.record.size);
          play({
            [getter.plan.symbols[0]]: (...inner) =>
              writeHostMemory(inner[getter.step.member.offset / 8], bytes),
          });
          returned = outputOf(
            getter,
            getter.call(...inventArguments(getter.plan, new Inventor(random)).list),
          );
        },
      });
      setter.call(...given.list);
      reset();
      expect(returned, name).toMatchObject(given.values.get(setter.step));
    });
    fc.assert(property, { ...seeded, numRuns: 20 });
  }
});

test('omitted fields and padding are zero, whatever was on the stack before', () => {
  for (const { plan, step, record, call } of inputs.filter(
    (each) => !each.record.fields[0]?.required,
  )) {
    const property = fc.property(randomness, (random) => {
      const { list } = inventArguments(plan, new Inventor(random));
      playKernels();
      call(...list);
      let bytes;
      play({
        [plan.symbols[0]]: (...words) =>
          void (bytes = peek(words[step.member.offset / 8], record.size)),
      });
      call(...list.with(step.argument, {}));
      reset();
      for (const { place } of record.presets)
        bytes.fill(0, place.offset, place.offset + place.size);
      expect(bytes.some(Boolean), plan.name).toBe(false);
    });
    fc.assert(property, { ...seeded, numRuns: 1 });
  }
});

test("NVML's structs carry their version, as its macros compute it", () => {
  const versions = [];
  const note = (...words) => void versions.push(peekWord(words.at(-1), 4));
  play({
    nvmlDeviceGetMemoryInfo_v2: note,
    nvmlGpmQueryDeviceSupport: note,
    nvmlDeviceGetTemperatureV: note,
  });
  expect(nvml.nvmlDeviceGetMemoryInfo_v2(1n)).toEqual({
    total: 0n,
    reserved: 0n,
    free: 0n,
    used: 0n,
  });
  nvml.nvmlGpmQueryDeviceSupport(1n);
  nvml.nvmlDeviceGetTemperatureV(1n, { sensorType: 0 });
  expect(versions).toEqual([40n | (2n << 24n), 1n, 12n | (1n << 24n)]);
});

test('a tensor map is aligned as its header demands, going out and coming in', () => {
  const addresses = [];
  const note = (map) => void addresses.push(map);
  play({ cuTensorMapEncodeTiled: note, cuTensorMapReplaceAddress: note });
  cu.cuTensorMapReplaceAddress(
    cu.cuTensorMapEncodeTiled(7, 16n, [4], [], [4], [1], 0, 0, 0, 0),
    32n,
  );
  expect(addresses.map((address) => address % (major === 12 ? 64n : 128n))).toEqual([0n, 0n]);
});

test('a struct that runs past its declared end is whole in both directions', () => {
  const opaqueData = Uint8Array.from({ length: 900 }, (_, i) => i);
  let arrived;
  play({
    nvmlVgpuInstanceGetMetadata(_instance, metadata) {
      writeHostMemory(metadata + 204n, Uint32Array.of(900));
      writeHostMemory(metadata + 208n, opaqueData);
    },
    nvmlGetVgpuCompatibility: (metadata) => void (arrived = peek(metadata + 208n, 900)),
  });
  nvml.nvmlGetVgpuCompatibility(nvml.nvmlVgpuInstanceGetMetadata(1), {});
  expect(arrived).toEqual(opaqueData);
});

test("a handle that the driver writes into a launch attribute is set on the caller's object", () => {
  play({ cuLaunchKernelEx: (config) => pokeWord(peekWord(config + 40n) + 16n, 99) });
  const node = { deviceUpdatable: 1 };
  cu.cuLaunchKernelEx(
    { attrs: [{ id: 13, value: { deviceUpdatableKernelNode: node } }] },
    1n,
    null,
    null,
  );
  expect(node).toEqual({ deviceUpdatable: 1, devNode: 99n });
});

const setNode = (parameters) => cu.cuGraphNodeSetParams(1n, parameters);
const texture = (description) => cu.cuTexObjectCreate({}, description, null);

test.each([
  [
    () => setNode({ type: 0, memset: {} }),
    TypeError,
    'has memset, but its kind is 0, which goes with kernel',
  ],
  [() => setNode({ type: 5, memset: {} }), TypeError, 'which goes with no member'],
  [() => setNode({ type: 2, memset: {}, kernel: {} }), TypeError, 'has both kernel and memset'],
  [
    () => cu.cuStreamSetAttribute(null, 8, { cooperative: 1 }),
    TypeError,
    'which goes with priority',
  ],
  [
    () => cu.cuStreamBatchMemOp(null, [{ waitValue: { operation: 4, value: 1 } }], 0),
    TypeError,
    'paramArray[0].waitValue has value, but',
  ],
  [
    () => cu.cuStreamBatchMemOp(null, [{ waitValue: { operation: 2 } }], 0),
    TypeError,
    'which goes with writeValue',
  ],
  [
    () => setNode({ type: 8, extSemSignal: { extSemArray: [1n] } }),
    TypeError,
    'extSemSignal.paramsArray must be an array, but got undefined',
  ],
  [() => setNode({ reserved0: [0, 0, 0] }), TypeError, 'has a field "reserved0"'],
  [() => cu.cuLaunchKernelEx({ numAttrs: 9 }, 1n, null, null), TypeError, 'has a field "numAttrs"'],
  [() => nvml.nvmlDeviceGetTemperatureV(1n, { version: 2 }), TypeError, 'has a field "version"'],
  [
    () => texture({ borderColor: [1, 2, 3] }),
    RangeError,
    'borderColor must have 4 elements, but has 3',
  ],
  [
    () => texture({ mipmapLevelBias: NaN }),
    RangeError,
    'mipmapLevelBias must be a number, but got NaN',
  ],
  [() => texture(Promise.resolve({})), TypeError, 'fields of CUDA_TEXTURE_DESC, but got a promise'],
  [() => texture(new Map([['flags', 1]])), TypeError, 'fields of CUDA_TEXTURE_DESC'],
  [() => texture(new Error('caught')), TypeError, 'fields of CUDA_TEXTURE_DESC'],
  [() => texture([]), TypeError, 'but got an array'],
  [
    () => cu.cuIpcOpenMemHandle(new Uint8Array(63), 0),
    RangeError,
    'handle must have 64 bytes, but has 63',
  ],
  [() => cu.cuDevResourceGenerateDesc([{ type: 1 }]), TypeError, 'resources[0].bytes must be'],
  [
    () => nvml.nvmlDeviceQueryDrainState({ busId: 'x'.repeat(32) }),
    RangeError,
    'busId must be at most 31 bytes long',
  ],
  [
    () => nvml.nvmlGpmMetricsGet({ metrics: Array.from({ length: 999 }, () => ({})) }),
    RangeError,
    'metrics must have at most',
  ],
])('bad struct %# never reaches the library', (call, type, message) => {
  const error = thrownBy(call);
  expect(error).toBeInstanceOf(type);
  expect(error.message).toContain(message);
  expect(called).toEqual([]);
});

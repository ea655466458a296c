import { readHostMemory } from '@cuda-ts/bindings';
import * as rand from '@cuda-ts/bindings/curand';
import * as cu from '@cuda-ts/bindings/driver';
import { expect, test } from 'vitest';
import { describeLibrary, download, untilTestEnds, zeros } from './math.js';

describeLibrary('curand', () => {
  test('the device draws what the host does from one seed', async () => {
    const onHost = untilTestEnds(cu.cuMemAllocHost(4096), cu.cuMemFreeHost);
    const onDevice = zeros(4096);
    for (const [create, output] of [
      [rand.curandCreateGeneratorHost, onHost],
      [rand.curandCreateGenerator, onDevice],
    ]) {
      const made = await create.async(rand.curandRngType_t.CURAND_RNG_PSEUDO_XORWOW);
      const generator = untilTestEnds(made, rand.curandDestroyGenerator);
      rand.curandSetPseudoRandomGeneratorSeed(generator, 2n ** 40n + 5n);
      await rand.curandGenerate.async(generator, output, 1024);
    }
    const drawn = download(onDevice, new Uint32Array(1024));
    expect(drawn).toEqual([...readHostMemory(onHost, new Uint32Array(1024))]);
    expect(new Set(drawn).size).toBeGreaterThan(1000);
  });
});

import { Device, Program, StridedMemoryView } from '@cuda-ts/core';
import { kernel } from '@cuda-ts/kernel';
import { argumentsOf, launchOf } from './case.js';
import { decode } from './values.js';

/** With an `arch`, it needs no GPU. */
export async function compile({ source, signature, body, options }, arch?) {
  if (!source) return kernel(signature, body, { ...options, arch, name: 'run' });
  const code = await new Program(source, { arch, deviceInt128: true }).compile();
  return code.getKernel('run');
}

export async function runOnGpu(testCase) {
  const compiled = await compile(testCase);
  using stream = Device.get().createStream();
  const args = argumentsOf(testCase);
  const hostView = ({ bytes, element, shape }) =>
    StridedMemoryView.from(bytes, { dtype: element.dtype, shape });
  const given = [];
  for (const each of args)
    given.push(each.rank > 0 ? await stream.upload(hostView(each)) : each.value);
  stream.launch(compiled, launchOf(testCase), ...given);
  const failure = await stream.done().then(
    () => '',
    ({ code }) => code,
  );
  const arrays = [];
  for (const [i, each] of args.entries()) {
    if (!each.isConst) await stream.download(given[i], { into: hostView(each) });
    arrays.push(each.isConst ? [] : decode(each.element, each.bytes));
    if (each.rank > 0) given[i].close();
  }
  return { arrays, failure };
}

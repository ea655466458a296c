// The file's tensors have the names that PyTorch's TransformerEncoderLayer gives them.
import assert from 'node:assert/strict';
import { type Stream, StridedMemoryView } from '@cuda-ts/core';
import { loadSafetensors, saveSafetensors } from '@cuda-ts/core/files';

type View = StridedMemoryView<'float32'>;

export interface Layer {
  weight: View;
  bias: View;
}

export interface Model extends Record<
  'norm1' | 'pack' | 'project' | 'norm2' | 'expand' | 'shrink',
  Layer
> {
  heads: number;
  input: View;
  /** What the file's writer made of `input`. */
  output: View | undefined;
}

function shapesOf(tokens: number, width: number, hidden: number): Record<string, number[]> {
  return {
    input: [tokens, width],
    'norm1.weight': [width],
    'norm1.bias': [width],
    'self_attn.in_proj_weight': [3 * width, width],
    'self_attn.in_proj_bias': [3 * width],
    'self_attn.out_proj.weight': [width, width],
    'self_attn.out_proj.bias': [width],
    'norm2.weight': [width],
    'norm2.bias': [width],
    'linear1.weight': [hidden, width],
    'linear1.bias': [hidden],
    'linear2.weight': [width, hidden],
    'linear2.bias': [width],
  };
}

/** With `null` for the stream, the tensors are in JavaScript's memory. */
export async function loadModel(stream: Stream | null, file: string): Promise<Model> {
  const { tensors, metadata } = await loadSafetensors(stream, file);
  const shapeOf = (name: string): readonly number[] => {
    assert(name in tensors, `${file} has no tensor "${name}".`);
    return tensors[name].shape;
  };
  const [tokens, width] = shapeOf('input');
  assert(tokens > 0 && width > 0, `"input" in ${file} must have a row for each token.`);
  const shapes = shapesOf(tokens, width, shapeOf('linear1.bias')[0]);
  const heads = Number(metadata.heads);
  const divides = Number.isInteger(heads) && heads > 0 && width % heads === 0;
  assert(divides, `The metadata of ${file} must have "heads", a number that divides ${width}.`);

  function tensor(name: string, shape = shapes[name]): View {
    const found = `[${shapeOf(name).join(', ')}] of ${JSON.stringify(tensors[name].dtype)}`;
    const wanted = `[${shape.join(', ')}] of "float32"`;
    assert(found === wanted, `"${name}" in ${file} must be ${wanted}, and is ${found}.`);
    return tensors[name] as View;
  }
  const layer = (name: string): Layer => ({
    weight: tensor(`${name}weight`),
    bias: tensor(`${name}bias`),
  });
  return {
    heads,
    input: tensor('input'),
    output: 'output' in tensors ? tensor('output', shapes.input) : undefined,
    norm1: layer('norm1.'),
    pack: layer('self_attn.in_proj_'),
    project: layer('self_attn.out_proj.'),
    norm2: layer('norm2.'),
    expand: layer('linear1.'),
    shrink: layer('linear2.'),
  };
}

/** Writes a model of arbitrary numbers, and an input for it. */
export async function saveMadeUpModel(file: string): Promise<void> {
  let count = 0;
  const tensors = Object.entries(shapesOf(50, 128, 512)).map(([name, shape]) => {
    // Small matrices keep the sums of their products near 1.
    const scale = name.endsWith('weight') && shape.length === 2 ? 2 / Math.sqrt(shape[1]) : 1;
    const data = new Float32Array(shape.reduce((a, b) => a * b)).map(
      () => scale * Math.sin((++count) ** 2),
    );
    return [name, StridedMemoryView.from(data, { shape })] as const;
  });
  await saveSafetensors(null, file, new Map(tensors), { metadata: { heads: '4' } });
}

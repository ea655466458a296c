// Files that are often given in place of a .npy or a safetensors file.

const signatures: readonly [start: RegExp, advice: string, format?: string][] = [
  [/^\x93NUMPY/, 'it is a .npy file. Use loadNpy()', '.npy'],
  [/^[^]{4}\0{4}\{/, 'it is a safetensors file. Use loadSafetensors()', 'safetensors'],
  [
    /^version https:\/\/git-lfs/,
    'it is a Git LFS pointer. Run "git lfs pull" to fetch the file that it stands for',
  ],
  [/^PK[^]{28}[^\0]*?data\.pkl/, 'it is a PyTorch checkpoint. Convert it to safetensors in Python'],
  [/^PK/, 'it is a zip archive, such as an .npz file. Unzip it, and load the files inside'],
  [/^GGUF/, 'it is a GGUF file'],
  [/^\x89HDF/, 'it is an HDF5 file'],
  // oxlint-disable-next-line no-control-regex
  [/^\x1f\x8b/, 'it is compressed with gzip. Decompress it first'],
  // oxlint-disable-next-line no-control-regex
  [/^\x80[\x02-\x05](?!\0\0)/, 'it is a Python pickle, which only Python can read'],
  [/^\s*<(!doctype|html|\?xml)/i, 'it is a web page, perhaps left by a failed download'],
  [/^\s*\{\s*"/, 'it is JSON. If it is the index of a sharded model, load the files that it names'],
];

/** What a file is, by its first bytes, if that is known and is not `expected`. */
export function otherFormatOf(start: Buffer, expected: string): string | undefined {
  const text = start.toString('latin1');
  return signatures.find(([pattern, , format]) => format !== expected && pattern.test(text))?.[1];
}

/** Fills `output` from one LZ4 block. Throws unless the block makes exactly that many bytes. */
export function decompressLz4(block: Buffer, output: Buffer): void {
  let [from, to] = [0, 0];
  const extended = (nibble: number): number => {
    let length = nibble;
    for (let more = nibble === 15 ? 255 : 0; more === 255; length += more) {
      more = block.readUInt8(from++);
    }
    return length;
  };
  for (;;) {
    const token = block.readUInt8(from++);
    const literals = extended(token >> 4);
    if (block.copy(output, to, from, from + literals) < literals) break;
    [from, to] = [from + literals, to + literals];
    if (to === output.length) return;

    const distance = block.readUInt16LE(from);
    from += 2;
    const end = to + extended(token & 15) + 4;
    if (distance === 0 || distance > to || end > output.length) break;
    // A match may overlap its own output, which then repeats.
    output.fill(output.subarray(to - distance, Math.min(to, end - distance)), to, end);
    to = end;
  }
  throw new RangeError('Not an LZ4 block of that length');
}

/*
 * The kernels of strided copies, as PTX that every driver can compile, so that no toolkit is needed.
 * Each moves words of one width, and takes one parameter: the job.
 */

/** Where the parts of a job lie. An axis is an extent and two byte strides, the fastest first. */
export const job = { to: 0, from: 8, count: 16, rank: 24, axes: 32, axisBytes: 24 };
/** Each axis at least doubles the destination, so no memory is large enough for more. */
const mostAxes = 48;
export const jobBytes = job.axes + mostAxes * job.axisBytes;

export const words = [1, 2, 4, 8, 16];
export const blockSize = 256;

/** The side of a tile, in words. */
export function tileSide(word: number): number {
  return word <= 4 ? 64 : 32;
}

/** The type and the registers with which the `i`th of a thread's words is loaded and stored. */
function access(word: number, i: number): { type: string; value: string } {
  if (word === 16) return { type: 'v2.u64', value: `{%wide${2 * i}, %wide${2 * i + 1}}` };
  return { type: `u${8 * word}`, value: word === 8 ? `%wide${i}` : `%narrow${i}` };
}

const start = (name: string): string => `
  .visible .entry ${name}(.param .align 8 .b8 job[${jobBytes}]) .maxntid ${blockSize} {
    .reg .pred %stop, %inside, %go;
    .reg .b32 %thread, %block, %left, %narrow<16>;
    .reg .b64 %to, %from, %rest, %next, %axis, %extent, %toStride, %fromStride, %wide<16>;
    mov.u32 %thread, %tid.x;
    mov.u32 %block, %ctaid.x;`;

/** Leaves the index along an axis in `digit`, and the index over the slower axes in %rest. */
const divide = (digit: string, extent: string): string => `
    div.u64 %next, %rest, ${extent};
    mul.lo.u64 ${digit}, %next, ${extent};
    sub.u64 ${digit}, %rest, ${digit};
    mov.u64 %rest, %next;`;

/** Sets %to and %from to the word whose index over the axes from `first` on is %rest. */
const locate = (first: number): string => `
    ld.param.u64 %to, [job+${job.to}];
    ld.param.u64 %from, [job+${job.from}];
    cvta.to.global.u64 %to, %to;
    cvta.to.global.u64 %from, %from;
    ld.param.u32 %left, [job+${job.rank}];
    mov.u64 %axis, job;
    add.u64 %axis, %axis, ${job.axes + first * job.axisBytes};
  AXIS:
    .pragma "nounroll";
    ld.param.u64 %toStride, [%axis+8];
    ld.param.u64 %fromStride, [%axis+16];
    setp.eq.u32 %stop, %left, ${first + 1};
    @%stop bra SLOWEST;
    ld.param.u64 %extent, [%axis];
    ${divide('%wide0', '%extent')}
    mad.lo.u64 %to, %wide0, %toStride, %to;
    mad.lo.u64 %from, %wide0, %fromStride, %from;
    add.u64 %axis, %axis, ${job.axisBytes};
    sub.u32 %left, %left, 1;
    bra AXIS;
  SLOWEST:
    mad.lo.u64 %to, %rest, %toStride, %to;
    mad.lo.u64 %from, %rest, %fromStride, %from;`;

/** Any layout, one word at a time. The grid strides over `count` words. */
function wordByWord(word: number): string {
  const { type, value } = access(word, 0);
  return `${start(`copy${word}`)}
    .reg .b64 %index, %step, %count;
    ld.param.u64 %count, [job+${job.count}];
    cvt.u64.u32 %index, %thread;
    mad.wide.u32 %index, %block, ${blockSize}, %index;
    mov.u32 %block, %nctaid.x;
    mul.wide.u32 %step, %block, ${blockSize};
  WORD:
    setp.ge.u64 %stop, %index, %count;
    @%stop ret;
    mov.u64 %rest, %index;
    ${locate(0)}
    ld.global.${type} ${value}, [%from];
    st.global.${type} [%to], ${value};
    add.u64 %index, %index, %step;
    bra WORD;
  }`;
}

/**
 * One tile of axes 0 and 1 for each block. It is read along axis 1 and written along axis 0, by way
 * of shared memory, so that on both sides neighbouring threads touch neighbouring words.
 */
function tileByTile(word: number): string {
  const side = tileSide(word);
  const rowsAtOnce = blockSize / side;
  // With one more bank in each row, a column lies in different banks.
  const pitch = side * word + Math.max(word, 4);
  const passes = Array.from({ length: side / rowsAtOnce }, (_, i) => ({
    row: i * rowsAtOnce,
    ...access(word, i),
  }));
  const eachPass = (code: (pass: (typeof passes)[number]) => string): string =>
    passes.map(code).join('');

  const findTile = (axis: number): string => `
    ld.param.u64 %extent, [job+${job.axes + axis * job.axisBytes}];
    add.u64 %wide0, %extent, ${side - 1};
    shr.u64 %wide0, %wide0, ${Math.log2(side)};
    ${divide(`%corner${axis}`, '%wide0')}
    mul.lo.u64 %corner${axis}, %corner${axis}, ${side};
    sub.u64 %extent, %extent, %corner${axis};
    min.u64 %extent, %extent, ${side};
    cvt.u32.u64 %valid${axis}, %extent;`;

  /** Moves a pointer to this thread's first word, where x runs along the axis `along`. */
  const enter = (pointer: 'to' | 'from', along: number): string => {
    const advance = (axis: number, by: string): string => `
    ld.param.u64 %stride, [job+${job.axes + axis * job.axisBytes + (pointer === 'to' ? 8 : 16)}];
    cvt.u64.u32 %next, ${by};
    add.u64 %next, %next, %corner${axis};
    mad.lo.u64 %${pointer}, %next, %stride, %${pointer};`;
    return `${advance(along, '%x')}${advance(1 - along, '%y')}
    mul.lo.u64 %stride, %stride, ${rowsAtOnce};
    setp.lt.u32 %inside, %x, %valid${along};
    sub.s32 %left, %valid${1 - along}, %y;
    mov.u32 %cell, tile;
    mad.lo.u32 %cell, %x, ${along === 1 ? word : pitch}, %cell;
    mad.lo.u32 %cell, %y, ${along === 1 ? pitch : word}, %cell;`;
  };

  return `${start(`transpose${word}`)}
    .shared .align 16 .b8 tile[${side * pitch}];
    .reg .b32 %x, %y, %cell, %valid<2>;
    .reg .b64 %stride, %corner<2>;
    and.b32 %x, %thread, ${side - 1};
    shr.u32 %y, %thread, ${Math.log2(side)};
    cvt.u64.u32 %rest, %block;
    ${findTile(0)}${findTile(1)}${locate(2)}${enter('from', 1)}
    ${eachPass(
      ({ row, type, value }) => `
    setp.gt.and.s32 %go, %left, ${row}, %inside;
    @%go ld.global.${type} ${value}, [%from];
    add.u64 %from, %from, %stride;`,
    )}
    ${eachPass(({ row, type, value }) => `st.shared.${type} [%cell+${row * pitch}], ${value};\n`)}
    bar.sync 0;
    ${enter('to', 0)}
    ${eachPass(
      ({ row, type, value }) => `
    ld.shared.${type} ${value}, [%cell+${row * word}];
    setp.gt.and.s32 %go, %left, ${row}, %inside;
    @%go st.global.${type} [%to], ${value};
    add.u64 %to, %to, %stride;`,
    )}
    ret;
  }`;
}

export function copyKernelsPtx(): string {
  const kernels = words.flatMap((word) => [wordByWord(word), tileByTile(word)]);
  return ['.version 6.0', '.target sm_50', '.address_size 64', ...kernels, ''].join('\n');
}

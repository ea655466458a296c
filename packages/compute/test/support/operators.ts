// Structs and operators for which the order of the elements matters.
import { struct } from '@cuda-ts/core';

/** The map `x => a * x + b`, modulo 2^32. With odd factors no element is ever forgotten. */
export const Affine = struct({ a: 'uint32', b: 'uint32' });
export const compose = (f, g) => ({ a: Math.imul(f.a, g.a), b: Math.imul(f.b, g.a) + g.b });

/** Seven bytes, and so aligned nowhere. */
export const Packed = struct({ first: 'uint8', total: 'uint32', last: 'int16' }, { packed: true });
export const join = (p, q) => ({ first: p.first, total: p.total + q.total, last: q.last });

const Corners = struct({ p: 'int32x4', q: 'int32x4', r: 'int32x4', s: 'int32x4' });
/** 128 bytes, the most that a reduction or a scan takes. */
export const Large = struct({ first: Corners, last: Corners });
export const ends = (p, q) => ({ first: p.first, last: q.last });

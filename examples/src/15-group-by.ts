// Totals one column of an Arrow table for each value of another.
//
// `reduceByKey` joins neighbours with equal keys, so the rows are sorted by key first. It is awaited
// because the number of groups, and so the length of its result, is known only on the GPU.
import assert from 'node:assert/strict';
import { reduceByKey, sortByKey } from '@cuda-ts/compute';
import { Device, StridedMemoryView } from '@cuda-ts/core';
import { tableFromArrays } from 'apache-arrow';

const rows = 1_000_003;
const store = new Int32Array(rows).map((_, i) => 100 + ((i * i) % 1009));
const cents = new Int32Array(rows).map((_, i) => 1 + ((i * 7919) % 50_000));
const sales = tableFromArrays({ store, cents });

/** A view of the column's own memory. */
function viewOf(name: 'store' | 'cents'): StridedMemoryView<'int32'> {
  const column = sales.getChild(name);
  assert(column);
  return StridedMemoryView.from(column, { dtype: 'int32' });
}

using stream = Device.get().createStream();
const keys = await stream.upload(viewOf('store'));
const values = await stream.upload(viewOf('cents'));
const sorted = sortByKey(stream, keys, values);
const groups = await reduceByKey(stream, sorted.keys, sorted.values);

// Sums of integers are 64 bits wide.
const totals = tableFromArrays({
  store: await stream.download(groups.keys),
  cents: await stream.download(groups.values),
});

const expected = new Map<number, bigint>();
store.forEach((key, i) => expected.set(key, (expected.get(key) ?? 0n) + BigInt(cents[i] ?? 0)));
assert(totals.numRows === expected.size, `Mismatch: there are ${totals.numRows} groups`);
for (const [i, key] of [...expected.keys()].sort((a, b) => a - b).entries()) {
  const row = totals.get(i);
  const isRight = row?.store === key && row.cents === expected.get(key);
  assert(isRight, `Mismatch: the total of store ${key} is not in row ${i}`);
}
console.log(`Checked ${totals.numRows} totals of ${rows} rows: all equal the CPU's.`);

// glibc has a heap for each thread, and keeps what is freed in them. That would hide a leak, or look like one.
import koffi from 'koffi';

const libc = koffi.load('libc.so.6');
const mallinfo2 = libc.func('mallinfo2', koffi.struct({ sizes: koffi.array('size_t', 10) }), []);
const trimHeaps = libc.func('int malloc_trim(size_t pad)');
const [inMappingsAt, inHeapsAt] = [4, 7];

/** `untrimmed` is the resident set with the free memory that glibc had kept since the last call. */
export function hostMemory() {
  const untrimmed = process.memoryUsage.rss();
  trimHeaps(0);
  const { rss, heapUsed, external } = process.memoryUsage();
  const { sizes } = mallinfo2();
  const malloc = Number(sizes[inMappingsAt]) + Number(sizes[inHeapsAt]);
  return { untrimmed, rss, malloc, heapUsed, external };
}

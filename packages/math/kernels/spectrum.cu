// The program defines `T`, a complex type.

// NumPy's irfft ignores whatever the spectrum of a real signal could not contain, where cuFFT's
// result is undefined. That lies in the first bin of the last axis, and for an even length in the
// last bin: each element there must be the conjugate of its mirror image along the other axes. The
// spectra are contiguous, with `rows` by `columns` by `bins` elements each.
extern "C" __global__ void make_hermitian(void* spectra, Index count, Index rows, Index columns,
                                          Index bins, int edges) {
  using Real = Traits<T>::Real;
  FOR_EACH(i, count) {
    const Index line = i / edges, bin = i % edges * (bins - 1);
    const Index column = line % columns, row = line / columns % rows;
    const Index mirror =
        line + ((rows - row) % rows - row) * columns + (columns - column) % columns - column;
    T& here = ((T*)spectra)[line * bins + bin];
    T& there = ((T*)spectra)[mirror * bins + bin];
    if (mirror == line) here.im = 0;
    if (mirror <= line) continue;
    here = here / Real(2) + conjugate(there) / Real(2);
    there = conjugate(here);
  }
}

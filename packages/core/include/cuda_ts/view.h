// A kernel's parameter that takes an array of any strides. The launch fills it in.
#ifndef CUDA_TS_VIEW_H
#define CUDA_TS_VIEW_H

namespace cuda_ts {

template <class T, int Rank = 1>
struct view {
  static_assert(Rank >= 1, "A view has at least one axis");
  typedef T element_type;

  // The element whose indices are all 0, which need not have the lowest address.
  T* data;
  // Each is at most 2^48.
  long long shape[Rank];
  long long byte_strides[Rank];

  // It does not check the indices.
  template <class... Index>
  __device__ __forceinline__ T& operator()(Index... index) const {
    static_assert(sizeof...(Index) == Rank, "A view takes one index for each axis");
    const long long indices[] = {static_cast<long long>(index)...};
    long long offset = 0;
    for (int axis = 0; axis < Rank; axis++) offset += indices[axis] * byte_strides[axis];
    return *(T*)((char*)data + offset);
  }
};

}  // namespace cuda_ts

#endif

#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

namespace cudats {

// A growable array whose first N elements need no heap. New elements are not initialized.
template <typename T, size_t N>
class SmallBuffer {
 public:
  SmallBuffer() {}
  SmallBuffer(const SmallBuffer&) = delete;
  SmallBuffer& operator=(const SmallBuffer&) = delete;

  T* data() { return heap_ ? heap_.get() : inline_; }
  size_t size() const { return size_; }

  // Adds `count` elements and returns the first.
  T* Extend(size_t count) {
    if (count > capacity_ - size_) {
      const size_t capacity = std::max(size_ + count, 2 * capacity_);
      std::unique_ptr<T[]> larger(new T[capacity]);
      std::copy_n(data(), size_, larger.get());
      heap_ = std::move(larger);
      capacity_ = capacity;
    }
    size_ += count;
    return data() + size_ - count;
  }

 private:
  T inline_[N];
  std::unique_ptr<T[]> heap_;
  size_t size_ = 0;
  size_t capacity_ = N;
};

}  // namespace cudats

#pragma once

#include "call/steps.h"

namespace cudats {

// Allocates output arrays that share a count. The count comes from another function, from calling
// this one until the arrays fit, or from the caller. All but Settle() runs on the thread that makes
// the call.
class OutputArrays : public Step {
 public:
  struct Array {
    uint32_t offset;
    const Type* element;
  };

  struct Layout {
    // Set if the arrays are fields of the struct that this parameter points to.
    Place record;
    std::span<const Array> arrays;
    Place count;
    // Where the function is told the capacity, if that is not `count`.
    Place capacity;
    uint32_t initial;
    // The function that reports the count, and its arguments.
    const char* sizerSymbols;
    Place sizerHandle;
    bool countFirst;
  };

  constexpr OutputArrays(Role role, Layout layout) : Step(role), layout(layout) {}
  void Settle(Scope, const Site&, napi_value, char*) const override;

  // Allocates the arrays for the first attempt, and sets `capacity`. Returns the sizer's status.
  int32_t Prepare(Arena& arena, void* sizer, char* words, size_t* capacity) const;
  // Allocates larger arrays if the call needed them, and returns whether it did.
  bool Enlarge(Arena& arena, char* words, bool wasTooSmall, size_t* capacity) const;

  const Layout layout;

 private:
  Place Capacity() const { return layout.capacity ? layout.capacity : layout.count; }
  char* RecordIn(char* words) const {
    return layout.record ? layout.record.LoadPointer(words) : words;
  }
  void Allocate(Arena& arena, char* record, size_t capacity) const;
};

}  // namespace cudats

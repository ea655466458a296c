#pragma once

#include "call/steps.h"

namespace cudats {

// Finds room for output arrays that share a count: by asking another function, by calling this one
// until they fit, or by being told. All but Settle() runs on the thread that makes the call.
class Room : public Step {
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
    // Where the room is stated, if that is not `count`.
    Place capacity;
    uint32_t initial;
    // The function that reports the count, and its arguments.
    const char* sizerSymbols;
    Place sizerHandle;
    bool countFirst;
  };

  constexpr Room(Role role, Layout layout) : Step(role), layout(layout) {}
  void Settle(Scope, const Site&, napi_value, char*) const override;

  // Makes the first room, and gives its size. Returns the sizer's status.
  int32_t Prepare(Arena& arena, void* sizer, char* words, size_t* room) const;
  // Makes more if the call needed it, and says whether it did.
  bool Enlarge(Arena& arena, char* words, bool wasTooSmall, size_t* room) const;

  const Layout layout;

 private:
  char* RecordIn(char* words) const {
    return layout.record ? layout.record.LoadPointer(words) : words;
  }
  void Allocate(Arena& arena, char* record, size_t room) const;
};

}  // namespace cudats

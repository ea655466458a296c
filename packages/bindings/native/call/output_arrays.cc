#include "call/output_arrays.h"

#include <algorithm>

#include "values/sequence.h"

namespace cudats {

void OutputArrays::Settle(Scope, const Site& site, napi_value, char* words) const {
  if (Capacity().Load(RecordIn(words)) > kMaxElements) {
    site.ThrowRangeError("must be from 0 to " + std::to_string(kMaxElements));
  }
}

int32_t OutputArrays::Prepare(Arena& arena, void* sizer, char* words, size_t* capacity) const {
  char* const record = RecordIn(words);
  *capacity = std::max<size_t>(Capacity().Load(record), layout.initial);
  if (sizer) {
    const Word handle = layout.sizerHandle ? layout.sizerHandle.Load(words) : 0;
    const Word count = reinterpret_cast<Word>(capacity);
    const auto ask = reinterpret_cast<int32_t (*)(Word, Word)>(sizer);
    if (const int32_t status = layout.countFirst ? ask(count, handle) : ask(handle, count)) {
      return status;
    }
  }
  // With no capacity yet, leave the arrays null, which asks the function for the count, if it can
  // return one.
  if (*capacity > 0 || !(layout.count.indirect || layout.record))
    Allocate(arena, record, *capacity);
  return 0;
}

bool OutputArrays::Enlarge(Arena& arena, char* words, bool wasTooSmall, size_t* capacity) const {
  char* const record = RecordIn(words);
  const size_t needed = layout.count.Load(record);
  if (needed <= *capacity && !wasTooSmall) return false;
  *capacity = needed > *capacity ? needed : std::max<size_t>(16, 4 * *capacity);
  Allocate(arena, record, *capacity);
  return true;
}

void OutputArrays::Allocate(Arena& arena, char* record, size_t capacity) const {
  for (const auto& [offset, element] : layout.arrays) {
    // One more, as an empty log is reported as size 0 and then gets a terminator.
    Place::Word(offset).StorePointer(
        record, arena.Allocate((capacity + 1) * element->size, element->alignment));
  }
  Capacity().Store(record, capacity);
}

}  // namespace cudats

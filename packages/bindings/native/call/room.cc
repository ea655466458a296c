#include "call/room.h"

#include <algorithm>

#include "values/sequence.h"

namespace cudats {

void Room::Settle(Scope, const Site& site, napi_value, char* words) const {
  if (layout.count.Load(RecordIn(words)) > kMostElements) {
    site.ThrowRangeError("must be from 0 to " + std::to_string(kMostElements));
  }
}

int32_t Room::Prepare(Arena& arena, void* sizer, char* words, size_t* room) const {
  char* const record = RecordIn(words);
  *room = std::max<size_t>(layout.count.Load(record), layout.initial);
  if (sizer) {
    const Word handle = layout.sizerHandle ? layout.sizerHandle.Load(words) : 0;
    const Word count = reinterpret_cast<Word>(room);
    const auto ask = reinterpret_cast<int32_t (*)(Word, Word)>(sizer);
    if (const int32_t status = layout.countFirst ? ask(count, handle) : ask(handle, count)) {
      return status;
    }
  }
  // Null arrays ask a function for the count, if it has a way to answer.
  if (*room > 0 || !(layout.count.indirect || layout.record)) Allocate(arena, record, *room);
  return 0;
}

bool Room::Enlarge(Arena& arena, char* words, bool wasTooSmall, size_t* room) const {
  char* const record = RecordIn(words);
  const size_t needed = layout.count.Load(record);
  if (needed <= *room && !wasTooSmall) return false;
  *room = needed > *room ? needed : std::max<size_t>(16, 4 * *room);
  Allocate(arena, record, *room);
  return true;
}

void Room::Allocate(Arena& arena, char* record, size_t room) const {
  for (const auto& [offset, element] : layout.arrays) {
    // One more, as an empty log is reported as size 0 and then gets a terminator.
    Place::Word(offset).StorePointer(
        record, arena.Allocate((room + 1) * element->size, element->alignment));
  }
  (layout.capacity ? layout.capacity : layout.count).Store(record, room);
}

}  // namespace cudats

#include "types/field.h"

#include <algorithm>

#include "values/sequence.h"

namespace cudats {

napi_value Field::Read(Scope scope, const char*) const {
  napi_value undefined;
  Check(scope.env(), napi_get_undefined(scope.env(), &undefined));
  return undefined;
}

void PlainField::Write(Scope scope, const Site& site, napi_value value, char* record) const {
  type_.Write(Keyed(scope, key_, record), site, value, record + offset_);
}

napi_value PlainField::Read(Scope scope, const char* record) const {
  return type_.Read(Keyed(scope, key_, record), record + offset_);
}

void ListField::Write(Scope scope, const Site& site, napi_value value, char* record) const {
  // An output is ignored, so that a struct that was returned can be passed back.
  if (layout_.use == kOutput) return;
  if (layout_.optional && TypeOf(scope.env(), value) == napi_null) return;
  const Run run = element_.CreateMany(Keyed(scope, layout_.key, record), site, value);
  CheckLength(site, run.count, record);
  if (layout_.use == kCounts && layout_.count) layout_.count.Store(record, run.count);
  if (layout_.capacity) {
    std::memcpy(record + layout_.at.offset, run.data, run.count * element_.size);
  } else if (run.count > 0 || layout_.shorterBy > 0 || element_.size == 1) {
    // Some calls insist on null for an empty array, and others on a pointer to no bytes.
    layout_.at.StorePointer(record, run.data);
  }
}

void ListField::CheckLength(const Site& site, size_t length, const char* record) const {
  const auto refuse = [&](const std::string& expected) {
    site.ThrowRangeError("must have " + expected + ", but has " + std::to_string(length));
  };
  if (layout_.use == kMatches) {
    const uint64_t count = layout_.count.Load(record);
    const uint64_t expected = count - std::min<uint64_t>(count, layout_.shorterBy);
    if (length != expected) {
      refuse(Counted(expected, element_.unit()) +
             (layout_.shorterBy ? ", " + std::to_string(layout_.shorterBy) + " fewer than "
                                : ", as many as ") +
             layout_.counter + (layout_.optional ? ", or be null" : ""));
    }
  }
  const size_t most = layout_.capacity          ? layout_.capacity
                      : layout_.count.size == 4 ? INT32_MAX
                                                : SIZE_MAX;
  if (length > most) refuse("at most " + Counted(most, element_.unit()));
}

napi_value ListField::Read(Scope scope, const char* record) const {
  const char* data = layout_.capacity ? record + layout_.at.offset : layout_.at.LoadPointer(record);
  const size_t count = data ? layout_.count.Load(record) : 0;
  return element_.ReadMany(Keyed(scope, layout_.key, record), data,
                           layout_.capacity ? std::min<size_t>(count, layout_.capacity) : count);
}

bool ListField::IsRequired(const char* record) const {
  return layout_.use == kMatches && !layout_.optional && layout_.count.Load(record) > 0;
}

}  // namespace cudats

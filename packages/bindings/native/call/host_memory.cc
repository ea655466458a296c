#include "call/host_memory.h"

#include <algorithm>

#include "background/reference.h"
#include "values/sequence.h"

namespace cudats {
namespace {

struct Rows {
  uint64_t length, start, count, pitch;

  // The end of the last row, or the greatest number if that is further.
  uint64_t End() const {
    if (count == 0) return 0;
    uint64_t end;
    const bool overflows = __builtin_mul_overflow(count - 1, pitch, &end) ||
                           __builtin_add_overflow(end, length, &end) ||
                           __builtin_add_overflow(end, start, &end);
    return overflows ? UINT64_MAX : end;
  }

  // What lies between the rows is left alone, as another call may be filling it.
  void Copy(char* to, const char* from) const {
    const uint64_t distinct = length == 0 ? 0 : pitch == 0 ? std::min<uint64_t>(count, 1) : count;
    for (uint64_t i = 0; i < distinct; ++i) {
      std::copy_n(from + start + i * pitch, length, to + start + i * pitch);
    }
  }
};

char* Borrow(const Site& site, napi_value buffer, const Rows& rows) {
  const std::span<char> bytes =
      BorrowBytes(site, buffer, "a typed array, a DataView, an ArrayBuffer or an address");
  if (bytes.size() < rows.End()) {
    site.ThrowRangeError("must hold " + Counted(rows.End(), "byte") + ", but holds " +
                         std::to_string(bytes.size()));
  }
  return bytes.data();
}

class CopyBack : public Attachment {
 public:
  CopyBack(CallContext& context, const Site& site, napi_value buffer, const char* staged, Rows rows)
      : site_(site),
        buffer_(context.env, context.background, buffer),
        staged_(staged),
        rows_(rows) {}

  void Returned(napi_env env, const Background&, bool succeeded) override {
    if (succeeded) rows_.Copy(Borrow(site_, buffer_.Value(env), rows_), staged_);
  }

 private:
  const Site site_;
  Reference buffer_;
  const char* staged_;
  Rows rows_;
};

}  // namespace

void CopyBackLater(Scope scope, const Site& site, napi_value buffer, const char* staged,
                   size_t length) {
  scope.context.Attach<CopyBack>(scope.context, site, buffer, staged, Rows{length, 0, 1, 0});
}

void HostMemory::Settle(Scope scope, const Site& site, napi_value argument, char* words) const {
  if (TypeOf(scope.env(), argument) == napi_bigint) {
    return ReadScalar(site, argument, kAddress, words + at_.offset);
  }
  const auto load = [&](Place place, uint64_t otherwise) {
    return place ? place.Load(words) : otherwise;
  };
  const Rows rows{extent_.length.Load(words), load(extent_.start, 0), load(extent_.rows, 1),
                  load(extent_.pitch, 0)};
  char* memory = Borrow(site, argument, rows);
  if (scope.context.offThread) {
    char* const staged = scope.Allocate(rows.End(), 16);
    // A read from a file may end early, and must leave the rest as it was.
    if (!isWritten_ || extent_.start) rows.Copy(staged, memory);
    if (isWritten_) scope.context.Attach<CopyBack>(scope.context, site, argument, staged, rows);
    memory = staged;
  }
  at_.StorePointer(words, memory);
}

}  // namespace cudats

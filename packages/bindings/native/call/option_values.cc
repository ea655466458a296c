#include "call/option_values.h"

#include <algorithm>
#include <list>

#include "background/reference.h"
#include "values/sequence.h"

namespace cudats {
namespace {

// The driver's copies of the values and logs, and where they came from.
class Outputs : public Attachment {
 public:
  Outputs(CallContext& context, napi_value array)
      : array_(context.env, context.background, array) {}

  void AddNumber(uint32_t index, Kind kind, const Word& slot) {
    numbers_.push_back({index, kind, &slot, slot});
  }

  void AddLog(CallContext& context, napi_value buffer, std::span<const char> staged) {
    logs_.emplace_back(context, buffer, staged);
  }

  void Returned(napi_env env, const Background& background, bool) override {
    if (&background != &array_.background()) return;
    for (const Log& log : logs_) {
      const std::span<char> bytes = BorrowBytesIfAny(env, log.buffer.Value(env));
      std::copy_n(log.staged.begin(), std::min(bytes.size(), log.staged.size()), bytes.begin());
    }
    for (Number& number : numbers_) {
      if (std::exchange(number.last, *number.slot) == *number.slot) continue;
      Check(env, napi_set_element(env, array_.Value(env), number.index,
                                  MakeScalar(env, number.kind, number.slot)));
    }
  }

 private:
  struct Number {
    uint32_t index;
    Kind kind;
    const Word* slot;
    Word last;
  };

  struct Log {
    Log(CallContext& context, napi_value buffer, std::span<const char> staged)
        : buffer(context.env, context.background, buffer), staged(staged) {}
    Reference buffer;
    std::span<const char> staged;
  };

  Reference array_;
  std::vector<Number> numbers_;
  std::list<Log> logs_;
};

}  // namespace

void OptionValues::Take(Scope scope, const Site& site, napi_value argument, char* words) const {
  const std::span<const uint32_t> keys = keys_.In(words);
  if (const uint32_t count = PlainArrayLength(site, argument); count != keys.size()) {
    site.ThrowRangeError("must have " + Counted(keys.size(), "element") +
                         ", one for each option, but has " + std::to_string(count));
  }
  if (keys.empty()) return;
  auto* const slots = reinterpret_cast<Word*>(scope.Allocate(keys.size() * 8, 8));
  auto& outputs = scope.context.Attach<Outputs>(scope.context, argument);
  struct Limit {
    uint32_t index, sizeKey;
    size_t size;
  };
  std::vector<Limit> limits;

  for (uint32_t i = 0; i < keys.size(); ++i) {
    const Site at = site.Element(i);
    const auto option = std::ranges::find(options_, keys[i], &Option::key);
    if (option == options_.end()) {
      at.ThrowRangeError("has no known type for option " +
                         std::to_string(static_cast<int32_t>(keys[i])));
    }
    for (const uint32_t needed : option->needs) {
      if (std::ranges::find(keys, needed) != keys.end()) continue;
      at.ThrowRangeError("is for option " + std::to_string(keys[i]) + ", which needs option " +
                         std::to_string(needed) + " too");
    }
    const napi_value value = ElementAt(scope.env(), argument, i);
    if (option->kind == Option::kNumber || option->kind == Option::kFloat) {
      const Kind kind = option->kind == Option::kFloat ? kFloat32 : kUint32;
      ReadScalar(at, value, kind, &slots[i]);
      outputs.AddNumber(i, kind, slots[i]);
    } else if (option->kind == Option::kAddress || TypeOf(scope.env(), value) == napi_bigint) {
      ReadScalar(at, value, kAddress, &slots[i]);
    } else {
      const size_t size = BorrowBytes(at, value).size();
      const char* const staged = scope.Allocate(size);
      slots[i] = reinterpret_cast<Word>(staged);
      outputs.AddLog(scope.context, value, {staged, size});
      limits.push_back({i, option->needs[0], size});
    }
  }

  for (const auto& [index, sizeKey, size] : limits) {
    const Site at = site.Element(index);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] != sizeKey || slots[i] <= size) continue;
      at.ThrowRangeError("must hold " + Counted(slots[i], "byte") + ", but holds " +
                         std::to_string(size));
    }
  }
  at_.StorePointer(words, slots);
}

}  // namespace cudats

#include "call/shortcut.h"

#include <algorithm>
#include <limits>
#include <typeinfo>

#include "background/reference.h"
#include "call/steps.h"
#include "instance.h"
#include "values/sequence.h"

namespace cudats {
namespace {

constexpr size_t kMostWords = 20;

// The kinds that are passed here, each of which is a whole word to the calling convention.
std::optional<Kind> KindOf(const Type& type) {
  const auto* scalar = dynamic_cast<const ScalarType*>(&type);
  if (!scalar) return std::nullopt;
  constexpr Kind kKinds[] = {kInt32, kUint32, kUint64, kSize, kAddress};
  const Kind* const found = std::ranges::find(kKinds, scalar->kind());
  return found == std::end(kKinds) ? std::nullopt : std::optional(*found);
}

[[gnu::always_inline]] inline bool FromNumber(double number, Kind kind, Word* out) {
  constexpr double kMostExact = 9007199254740991.0;
  const double lowest = kind == kInt32 ? INT32_MIN : 0;
  const double highest = kind == kInt32 ? INT32_MAX : kind == kUint32 ? UINT32_MAX : kMostExact;
  if (kind == kAddress || !(number >= lowest && number <= highest)) return false;
  const auto whole = static_cast<int64_t>(number);
  *out = kind == kInt32 ? static_cast<uint32_t>(whole) : whole;
  return whole == number;
}

bool FromScalar(int32_t form, Exchange::Cell cell, Kind kind, Word* out) {
  if (form == Exchange::kNumber) return FromNumber(cell.number, kind, out);
  if (form == Exchange::kNothing) return kind == kAddress;
  *out = cell.word;
  return form == Exchange::kBigInt && SizeOf(kind) == 8;
}

template <Kind kKind>
bool FromNumbers(const Exchange::Cell* cells, int32_t length, void* room) {
  auto* const elements = static_cast<char*>(room);
  for (int32_t i = 0; i <= length; ++i) {
    Word value = 0;
    if (i < length && !FromNumber(cells[i].number, kKind, &value)) return false;
    std::memcpy(elements + i * SizeOf(kKind), &value, SizeOf(kKind));
  }
  return true;
}

// As ListField::Write does. `room` has one element more than any array.
bool FromList(int32_t length, const Exchange::Cell* cells, Kind kind,
              const ListField::Layout& layout, Word* room, Word* words) {
  if (length < 0 || length > int32_t{Exchange::kMostElements}) return false;
  Word& count = words[layout.count.offset / sizeof(Word)];
  if (layout.use == ListField::kCounts) count = length;
  if (count != Word{layout.shorterBy} + length) return false;
  if (length > 0 || layout.shorterBy > 0) {
    words[layout.at.offset / sizeof(Word)] = reinterpret_cast<Word>(room);
  }
  return kind == kInt32    ? FromNumbers<kInt32>(cells, length, room)
         : kind == kUint32 ? FromNumbers<kUint32>(cells, length, room)
                           : FromNumbers<kUint64>(cells, length, room);
}

// As MakeScalar does.
Exchange::Form ToResult(Kind kind, Word word, Exchange::Cell& out) {
  if (kind == kUint64 || kind == kAddress || word >> 53) {
    out.word = word;
    return Exchange::kBigInt;
  }
  out.number = kind == kInt32 ? static_cast<int32_t>(word) : static_cast<int64_t>(word);
  return Exchange::kNumber;
}

napi_value RunShortcut(napi_env env, napi_callback_info) {
  const Instance& instance = Instance::Of(env);
  Exchange& exchange = instance.exchange();
  instance.shortcut(exchange.shortcut).Run(env, exchange);
  return nullptr;
}

}  // namespace

std::optional<Shortcut> Shortcut::For(const Binding& binding) {
  const Function& function = *binding.function;
  const bool isPlain = !function.room && function.keeping.action == Keeping::kNone &&
                       !function.unloadsKernels && !function.laneHandle;
  const bool fits = function.arguments <= Exchange::kMostArguments &&
                    (function.returns == Returns::kStatus  ? function.outputs <= 1
                     : function.returns == Returns::kQuery ? function.outputs == 0
                                                           : false);
  if (!isPlain || !fits) return std::nullopt;

  Shortcut shortcut(binding);
  size_t storages = 0;
  for (const Step* step : function.steps) {
    if (typeid(*step) == typeid(Storage)) {
      ++storages;
      continue;
    }
    const auto* passed = dynamic_cast<const Passed*>(step);
    if (!passed) return std::nullopt;
    const auto& [name, argument, written] = step->role;
    const bool isAdded =
        argument >= 0 ? written == Written::kNever && shortcut.AddInput(argument, passed->field())
                      : written == Written::kOnSuccess && shortcut.AddOutput(passed->field());
    if (!isAdded) return std::nullopt;
  }
  if (storages != function.outputs) return std::nullopt;
  return shortcut;
}

bool Shortcut::AddInput(int argument, const Field& field) {
  Input input{static_cast<uint8_t>(argument), 0, kInt32, nullptr};
  std::optional<Kind> kind;
  if (const auto* plain = dynamic_cast<const PlainField*>(&field)) {
    kind = KindOf(plain->type());
    input.word = plain->offset() / sizeof(Word);
  } else if (const auto* list = dynamic_cast<const ListField*>(&field)) {
    const ListField::Layout& layout = *(input.list = &list->layout());
    if (layout.use == ListField::kOutput || !layout.count || layout.count.indirect) return false;
    kind = KindOf(list->element());
    // Only numbers are passed in arrays.
    if (kind == kAddress) return false;
  }
  if (!kind) return false;
  input.kind = *kind;
  inputs_.push_back(input);
  return true;
}

bool Shortcut::AddOutput(const Field& field) {
  const auto* plain = dynamic_cast<const PlainField*>(&field);
  const auto* pointer = plain ? dynamic_cast<const PointerType*>(&plain->type()) : nullptr;
  if (!pointer) return false;
  const auto word = static_cast<uint8_t>(plain->offset() / sizeof(Word));
  const Type& type = pointer->pointee();
  const auto* array = dynamic_cast<const ArrayType*>(&type);
  if (const std::optional<Kind> kind = KindOf(type)) {
    output_ = {word, *kind, 0};
  } else if (array && array->IsBytes() && type.size == Exchange::kMostResultBytes) {
    output_ = {word, kUint8, Exchange::kMostResultBytes};
  }
  return output_.has_value();
}

void Shortcut::Run(napi_env env, Exchange& exchange) const {
  const Function& function = *binding_.function;
  exchange.resultForm = Exchange::kDeclined;
  if (exchange.argumentCount != function.arguments) return;

  Word words[kMostWords] = {};
  Word arrays[Exchange::kMostArguments][Exchange::kMostElements + 1];
  for (const auto& [argument, word, kind, list] : inputs_) {
    const int32_t form = exchange.forms[argument];
    const Exchange::Cell* const cells = exchange.arguments[argument];
    if (!(list ? FromList(form, cells, kind, *list, arrays[argument], words)
               : FromScalar(form, *cells, kind, &words[word]))) {
      return;
    }
  }
  alignas(Exchange::kMostResultBytes) Word result[Exchange::kMostResultBytes / sizeof(Word)];
  if (output_) {
    words[output_->word] = reinterpret_cast<Word>(result);
    result[0] = 0;
    if (output_->bytes) std::ranges::fill(result, 0);
  }

  char returned[kMostReturnedBytes];
  function.invoke(binding_.address, words, returned);
  int32_t status;
  std::memcpy(&status, returned, sizeof status);
  // So that a script which ends with a blocking wait still hears its callbacks.
  if (binding_.background->TakeNotice()) KeepAlive(env, *binding_.background);
  if (status != 0 && status != function.notReady) {
    Instance::Of(env).ThrowStatus(binding_.library->name, function.name, status);
  } else if (function.returns == Returns::kQuery) {
    exchange.result[0].number = status == 0;
    exchange.resultForm = Exchange::kBoolean;
  } else if (!output_) {
    exchange.resultForm = Exchange::kNothing;
  } else if (output_->bytes) {
    std::memcpy(exchange.result, result, sizeof result);
    exchange.resultForm = output_->bytes;
  } else {
    exchange.resultForm = ToResult(output_->kind, result[0], exchange.result[0]);
  }
}

napi_value OpenExchange(napi_env env, napi_callback_info info) {
  const Site site(env, "openExchange", "buffer");
  napi_value buffer, run;
  ReadArguments(env, info, "openExchange", 1, &buffer);
  const std::span<char> bytes = BorrowBytes(site, buffer);
  if (bytes.size() != sizeof(Exchange)) site.ThrowRangeError("has the wrong length");
  Instance::Of(env).SetExchange(reinterpret_cast<Exchange*>(bytes.data()));
  Check(env,
        napi_create_function(env, "run", NAPI_AUTO_LENGTH, Guarded<RunShortcut>, nullptr, &run));
  // The function keeps alive the memory that it uses.
  Check(env, napi_set_named_property(env, run, "buffer", buffer));
  return run;
}

}  // namespace cudats

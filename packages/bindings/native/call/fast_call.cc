#include "call/fast_call.h"

#include <algorithm>
#include <limits>
#include <typeinfo>

#include "background/reference.h"
#include "call/steps.h"
#include "instance.h"
#include "values/sequence.h"

namespace cudats {
namespace {

// The kinds that are passed here, each of which is a whole word to the calling convention.
std::optional<Kind> KindOf(const Type& type) {
  const auto* scalar = dynamic_cast<const ScalarType*>(&type);
  if (!scalar) return std::nullopt;
  constexpr Kind kKinds[] = {kInt32, kUint32, kUint64, kSize, kAddress};
  const Kind* const found = std::ranges::find(kKinds, scalar->kind());
  return found == std::end(kKinds) ? std::nullopt : std::optional(*found);
}

[[gnu::always_inline]] inline bool FromNumber(double number, Kind kind, Word* out) {
  constexpr double kMaxExact = 9007199254740991.0;
  const double lowest = kind == kInt32 ? INT32_MIN : 0;
  const double highest = kind == kInt32 ? INT32_MAX : kind == kUint32 ? UINT32_MAX : kMaxExact;
  if (kind == kAddress || !(number >= lowest && number <= highest)) return false;
  const auto whole = static_cast<int64_t>(number);
  *out = kind == kInt32 ? static_cast<uint32_t>(whole) : whole;
  return whole == number;
}

bool FromScalar(int32_t form, FastCallBuffer::Cell cell, Kind kind, Word* out) {
  if (form == FastCallBuffer::kNumber) return FromNumber(cell.number, kind, out);
  if (form == FastCallBuffer::kNothing) return kind == kAddress;
  *out = cell.word;
  return form == FastCallBuffer::kBigInt && SizeOf(kind) == 8;
}

template <Kind kKind>
bool FromNumbers(const FastCallBuffer::Cell* cells, int32_t length, void* storage) {
  auto* const elements = static_cast<char*>(storage);
  for (int32_t i = 0; i <= length; ++i) {
    Word value = 0;
    if (i < length && !FromNumber(cells[i].number, kKind, &value)) return false;
    std::memcpy(elements + i * SizeOf(kKind), &value, SizeOf(kKind));
  }
  return true;
}

// As ListField::Write does. `storage` is longer than any array.
bool FromList(int32_t length, const FastCallBuffer::Cell* cells, Kind kind,
              const ListField::Layout& layout, Word* storage, Word* words) {
  if (length < 0 || length > int32_t{FastCallBuffer::kMaxElements}) return false;
  Word& count = words[layout.count.offset / sizeof(Word)];
  if (layout.use == ListField::kCounts) count = length;
  if (count != Word{layout.shorterBy} + length) return false;
  if (length > 0 || layout.shorterBy > 0) {
    words[layout.at.offset / sizeof(Word)] = reinterpret_cast<Word>(storage);
  }
  return kind == kInt32    ? FromNumbers<kInt32>(cells, length, storage)
         : kind == kUint32 ? FromNumbers<kUint32>(cells, length, storage)
                           : FromNumbers<kUint64>(cells, length, storage);
}

// Points `out` at a copy in `storage`, with zeros after it up to `most` bytes.
bool FromBytes(int32_t form, const FastCallBuffer::Cell* cells, uint32_t least, uint32_t most,
               Word* storage, Word* out) {
  const int32_t length = form - FastCallBuffer::kBytes;
  if (length < int32_t(least) || length > int32_t(most)) return false;
  std::memset(storage, 0, most);
  std::memcpy(storage, cells, length);
  *out = reinterpret_cast<Word>(storage);
  return true;
}

constexpr size_t kMaxBytes = FastCallBuffer::kMaxElements * sizeof(Word);
constexpr size_t kStorageAlignment = 16;

// As MakeScalar does.
FastCallBuffer::Form ToResult(Kind kind, Word word, FastCallBuffer::Cell& out) {
  if (kind == kUint64 || kind == kAddress || word >> 53) {
    out.word = word;
    return FastCallBuffer::kBigInt;
  }
  out.number = kind == kInt32 ? static_cast<int32_t>(word) : static_cast<int64_t>(word);
  return FastCallBuffer::kNumber;
}

napi_value RunFastCall(napi_env env, napi_callback_info) {
  const Instance& instance = Instance::Of(env);
  FastCallBuffer& buffer = instance.fastCallBuffer();
  instance.fastCall(buffer.fastCall).Run(env, buffer);
  return nullptr;
}

}  // namespace

std::optional<FastCall> FastCall::For(const Binding& binding) {
  const Function& function = *binding.function;
  const bool isPlain = !function.outputArrays && function.retention.action == Retention::kNone &&
                       !function.unloadsKernels && !function.threadHandle;
  const bool fits = function.arguments <= FastCallBuffer::kMaxArguments &&
                    (function.returns == Returns::kStatus  ? function.outputs <= 1
                     : function.returns == Returns::kQuery ? function.outputs == 0
                                                           : false);
  if (!isPlain || !fits) return std::nullopt;

  FastCall fastCall(binding);
  size_t storages = 0;
  for (const Step* step : function.steps) {
    if (typeid(*step) == typeid(Storage)) {
      if (static_cast<const Storage*>(step)->size() > FastCallBuffer::kMaxResultBytes) {
        return std::nullopt;
      }
      ++storages;
      continue;
    }
    if (const auto* scalar = dynamic_cast<const HostScalar*>(step)) {
      if (!scalar->SuitsFastCall() || scalar->form().size > kMaxBytes) return std::nullopt;
      const auto word = static_cast<uint8_t>(scalar->at().offset / sizeof(Word));
      const auto argument = static_cast<uint8_t>(step->role.argument);
      fastCall.inputs_.push_back({argument, word, kAddress, false, nullptr, 0, scalar});
      continue;
    }
    const auto* passed = dynamic_cast<const Passed*>(step);
    if (!passed) return std::nullopt;
    const auto& [name, argument, written] = step->role;
    const bool isAdded =
        argument >= 0 ? written == Written::kNever && fastCall.AddInput(argument, passed->field())
                      : written == Written::kOnSuccess && fastCall.AddOutput(passed->field());
    if (!isAdded) return std::nullopt;
  }
  if (storages != function.outputs) return std::nullopt;
  return fastCall;
}

bool FastCall::AddInput(int argument, const Field& field) {
  Input input{static_cast<uint8_t>(argument), 0, kInt32, false, nullptr, 0, nullptr};
  std::optional<Kind> kind;
  if (const auto* plain = dynamic_cast<const PlainField*>(&field)) {
    kind = KindOf(plain->type());
    input.word = plain->offset() / sizeof(Word);
    input.refusesNull = typeid(plain->type()) == typeid(NeverNullType);
    const auto* pointer = dynamic_cast<const PointerType*>(&plain->type());
    const auto* array = pointer ? dynamic_cast<const ArrayType*>(&pointer->pointee()) : nullptr;
    if (array && array->IsBytes() && array->size <= kMaxBytes &&
        array->alignment <= kStorageAlignment) {
      kind = kAddress;
      input.bytes = array->size;
    }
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

bool FastCall::AddOutput(const Field& field) {
  const auto* plain = dynamic_cast<const PlainField*>(&field);
  const auto* pointer = plain ? dynamic_cast<const PointerType*>(&plain->type()) : nullptr;
  if (!pointer) return false;
  const auto word = static_cast<uint8_t>(plain->offset() / sizeof(Word));
  const Type& type = pointer->pointee();
  const auto* array = dynamic_cast<const ArrayType*>(&type);
  if (const std::optional<Kind> kind = KindOf(type)) {
    output_ = {word, *kind, 0};
  } else if (array && array->IsBytes() && type.size == FastCallBuffer::kMaxResultBytes) {
    output_ = {word, kUint8, FastCallBuffer::kMaxResultBytes};
  }
  return output_.has_value();
}

void FastCall::Run(napi_env env, FastCallBuffer& buffer) const {
  const Function& function = *binding_.function;
  buffer.resultForm = FastCallBuffer::kDeclined;
  if (buffer.argumentCount != function.arguments) return;

  Word words[kMaxWords] = {};
  alignas(kStorageAlignment)
      Word arrays[FastCallBuffer::kMaxArguments][FastCallBuffer::kMaxElements + 2];
  std::optional<uint32_t> mode;
  for (const auto& [argument, word, kind, refusesNull, list, bytes, scalar] : inputs_) {
    const int32_t form = buffer.forms[argument];
    const FastCallBuffer::Cell* const cells = buffer.arguments[argument];
    Word* const storage = arrays[argument];
    bool isTaken;
    if (list) {
      isTaken = FromList(form, cells, kind, *list, storage, words);
    } else if (bytes) {
      isTaken = FromBytes(form, cells, bytes, bytes, storage, &words[word]);
    } else if (scalar && form != FastCallBuffer::kBigInt) {
      const HostScalar::Form& taken = scalar->form();
      isTaken = FromBytes(form, cells, taken.leastSize, taken.size, storage, &words[word]) &&
                scalar->IsOnHost(binding_.pointerModeGetter, reinterpret_cast<char*>(words), mode);
    } else {
      isTaken = FromScalar(form, *cells, kind, &words[word]) && (words[word] || !refusesNull);
    }
    if (!isTaken) return;
  }
  alignas(FastCallBuffer::kMaxResultBytes)
      Word result[FastCallBuffer::kMaxResultBytes / sizeof(Word)];
  if (output_) {
    words[output_->word] = reinterpret_cast<Word>(result);
    result[0] = 0;
    if (output_->bytes) std::ranges::fill(result, 0);
  }

  char returned[kMaxReturnedBytes];
  binding_.Invoke(words, returned);
  int32_t status;
  std::memcpy(&status, returned, sizeof status);
  KeepAliveForCallbacks(env, *binding_.background);
  if (status != 0 && status != function.notReady) {
    Instance::Of(env).ThrowStatus(binding_.library->name, function.name, status);
  } else if (function.returns == Returns::kQuery) {
    buffer.result[0].number = status == 0;
    buffer.resultForm = FastCallBuffer::kBoolean;
  } else if (!output_) {
    buffer.resultForm = FastCallBuffer::kNothing;
  } else if (output_->bytes) {
    std::memcpy(buffer.result, result, sizeof result);
    buffer.resultForm = output_->bytes;
  } else {
    buffer.resultForm = ToResult(output_->kind, result[0], buffer.result[0]);
  }
}

napi_value OpenFastCalls(napi_env env, napi_callback_info info) {
  const Site site(env, "openFastCalls", "buffer");
  napi_value buffer, run;
  ReadArguments(env, info, "openFastCalls", 1, &buffer);
  const std::span<char> bytes = BorrowBytes(site, buffer);
  if (bytes.size() != sizeof(FastCallBuffer)) site.ThrowRangeError("has the wrong length");
  Instance::Of(env).SetFastCallBuffer(reinterpret_cast<FastCallBuffer*>(bytes.data()));
  Check(env,
        napi_create_function(env, "run", NAPI_AUTO_LENGTH, Guarded<RunFastCall>, nullptr, &run));
  // The function keeps alive the memory that it uses.
  Check(env, napi_set_named_property(env, run, "buffer", buffer));
  return run;
}

}  // namespace cudats

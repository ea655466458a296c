#include "types/record.h"

#include <algorithm>

#include "background/reference.h"
#include "values/sequence.h"

namespace cudats {
namespace {

napi_value Property(napi_env env, napi_value object, const char* name) {
  napi_value value;
  Check(env, napi_get_named_property(env, object, name, &value));
  return value;
}

bool IsArray(napi_env env, napi_value value) {
  bool array, typedArray;
  Check(env, napi_is_array(env, value, &array));
  Check(env, napi_is_typedarray(env, value, &typedArray));
  return array || typedArray;
}

// A Map, a promise or an error has no keys, and would pass for a struct of zeros.
bool IsBuiltIn(const Site& site, napi_value value) {
  const napi_env env = site.env();
  napi_value plain, tag;
  Check(env, napi_create_object(env, &plain));
  Check(env, napi_call_function(env, value, Property(env, plain, "toString"), 0, nullptr, &tag));
  return ReadText(site, tag) != "[object Object]";
}

void WriteFields(Scope scope, const Site& site, napi_value object, RecordType::Fields fields,
                 char* out) {
  for (const Field* field : fields) {
    // By name and not by the object's keys, which leave out the getters of a class.
    const napi_value value = Property(scope.env(), object, field->name);
    if (TypeOf(scope.env(), value) != napi_undefined || field->IsRequired(out)) {
      field->Write(scope, site.Field(field->name), value, out);
    }
  }
}

class WriteBack : public Attachment {
 public:
  WriteBack(CallContext& context, napi_value object, const Field& field, const char* record)
      : context_(context),
        object_(context.env, context.background, object),
        field_(field),
        record_(record) {}

  void Returned(napi_env env, const Background&, bool succeeded) override {
    if (!succeeded) return;
    Check(env, napi_set_named_property(env, object_.Value(env), field_.name,
                                       field_.Read({context_}, record_)));
  }

 private:
  CallContext& context_;
  Reference object_;
  const Field& field_;
  const char* record_;
};

}  // namespace

void RecordType::WritePresets(char* out) const {
  for (const auto& [at, bits] : layout_.presets) at.Store(out, bits);
}

void RecordType::CheckNames(const Site& site, napi_value value) const {
  const napi_env env = site.env();
  const auto refuse = [&] {
    site.WrongType(std::string("an object with the fields of ") + name_, value);
  };
  if (TypeOf(env, value) != napi_object || IsArray(env, value)) refuse();
  napi_value keys;
  Check(env, napi_get_property_names(env, value, &keys));
  const uint32_t count = ArrayLength(site, keys);
  if (count == 0 && IsBuiltIn(site, value)) refuse();

  const Fields groups[] = {layout_.early, layout_.members, layout_.late};
  for (uint32_t i = 0; i < count; ++i) {
    char text[80];
    size_t length;
    Check(env,
          napi_get_value_string_utf8(env, ElementAt(env, keys, i), text, sizeof text, &length));
    const std::string_view key(text, length);
    const auto hasKey = [&](Fields fields) {
      return std::ranges::any_of(fields, [&](const Field* each) { return each->name == key; });
    };
    if (std::ranges::any_of(groups, hasKey)) continue;

    std::string names;
    for (const Fields fields : groups) {
      for (const Field* each : fields) (names += names.empty() ? "" : ", ") += each->name;
    }
    site.ThrowTypeError("has a field \"" + std::string(text) + "\", but " +
                        (names.empty() ? name_ + std::string(" has none")
                                       : "those of " + std::string(name_) + " are " + names));
  }
}

const Field* RecordType::WriteUnion(Scope scope, const Site& site, napi_value object,
                                    char* out) const {
  const Field* given = nullptr;
  for (const Field* member : layout_.members) {
    const napi_value value = Property(scope.env(), object, member->name);
    if (TypeOf(scope.env(), value) == napi_undefined) continue;
    if (given) {
      site.ThrowTypeError("has both " + std::string(given->name) + " and " + member->name +
                          ", which are members of one union");
    }
    given = member;
    member->Write({scope.context}, site.Field(member->name), value, out);
  }
  return given;
}

const Field* RecordType::Selected(uint32_t key) const {
  const auto found = std::ranges::find(layout_.choices, key, &Choice::key);
  return found == layout_.choices.end() ? nullptr : found->member;
}

void RecordType::Write(Scope scope, const Site& site, napi_value value, char* out) const {
  CheckNames(site, value);
  WritePresets(out);
  WriteFields(scope, site, value, layout_.early, out);
  const Field* given = WriteUnion(scope, site, value, out);
  // The library would take one member for another, and so perhaps a number for a pointer.
  if (const Scope keyed = Keyed(scope, layout_.key, out); given && IsSelecting(keyed)) {
    if (const Field* selected = Selected(*keyed.key); selected != given) {
      site.ThrowTypeError("has " + std::string(given->name) + ", but its kind is " +
                          std::to_string(static_cast<int32_t>(*keyed.key)) + ", which goes with " +
                          (selected ? selected->name : "no member"));
    }
  }
  WriteFields(scope, site, value, layout_.late, out);
  if (layout_.writtenBack)
    scope.context.Attach<WriteBack>(scope.context, value, *layout_.writtenBack, out);
}

napi_value RecordType::Read(Scope scope, const char* in) const {
  const napi_env env = scope.env();
  napi_value object;
  Check(env, napi_create_object(env, &object));
  const auto read = [&](Fields fields, Scope inner) {
    for (const Field* field : fields) {
      Check(env, napi_set_named_property(env, object, field->name, field->Read(inner, in)));
    }
  };
  read(layout_.early, scope);
  if (const Scope keyed = Keyed(scope, layout_.key, in); !IsSelecting(keyed)) {
    read(layout_.members, {scope.context});
  } else if (const Field* const selected = Selected(*keyed.key)) {
    read({&selected, 1}, {scope.context});
  }
  read(layout_.late, scope);
  return object;
}

char* RecordType::Blank(Scope scope, const Site& site) const {
  char* const blank = Type::Blank(scope, site);
  WritePresets(blank);
  return blank;
}

}  // namespace cudats

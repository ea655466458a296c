#include "call/record.h"

#include <algorithm>

#include "call/sequence.h"

namespace cudats {
namespace {

void CheckFieldName(const Site& site, const Layout& layout, std::string_view name) {
  if (std::ranges::any_of(layout.fields, [&](const Field& each) { return each.name == name; }))
    return;
  std::string names;
  for (const Field& each : layout.fields) (names += names.empty() ? "" : ", ") += each.name;
  site.ThrowTypeError("has a field \"" + std::string(name) + "\", but those of " + layout.name +
                      " are " + names);
}

}  // namespace

void ReadRecord(const Site& site, napi_value value, const Layout& layout, char* out) {
  const napi_env env = site.env();
  if (Napi::Value(env, value).Type() != napi_object) {
    site.WrongType(std::string("an object with the fields of ") + layout.name, value);
  }
  napi_value keys;
  Check(env, napi_get_property_names(env, value, &keys));
  ForEachElement(site, keys, [&](const Site&, napi_value key) {
    TextBuffer name;
    AppendText(site, key, name);
    CheckFieldName(site, layout, name.data());
  });
  // By name and not by those keys, which leave out the getters of a class.
  for (const Field& field : layout.fields) {
    napi_value member;
    Check(env, napi_get_named_property(env, value, field.name, &member));
    if (Napi::Value(env, member).IsUndefined()) continue;
    if (field.nested) {
      ReadRecord(site.Field(field.name), member, *field.nested, out + field.offset);
    } else {
      ReadScalar(site.Field(field.name), member, field.kind, out + field.offset);
    }
  }
}

}  // namespace cudats

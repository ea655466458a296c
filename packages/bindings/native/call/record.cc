#include "call/record.h"

#include <algorithm>

#include "call/sequence.h"

namespace cudats {
namespace {

const Field& FindField(const Site& site, const Layout& layout, std::string_view name) {
  const auto field =
      std::ranges::find_if(layout.fields, [&](const Field& each) { return each.name == name; });
  if (field != layout.fields.end()) return *field;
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
    const Field& field = FindField(site, layout, name.data());
    napi_value member;
    Check(env, napi_get_property(env, value, key, &member));
    if (Napi::Value(env, member).IsUndefined()) return;
    if (field.nested) {
      ReadRecord(site.Field(field.name), member, *field.nested, out + field.offset);
    } else {
      ReadScalar(site.Field(field.name), member, field.kind, out + field.offset);
    }
  });
}

}  // namespace cudats

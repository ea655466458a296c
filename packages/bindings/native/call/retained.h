#pragma once

#include <compare>
#include <string_view>

#include "types/context.h"

// Arguments that a library goes on using after the call, stored under the handle whose release
// frees them. Any thread may release a handle, so there is one store for the process.
namespace cudats::retained {

struct Owner {
  std::string_view family;
  uint64_t handle;

  auto operator<=>(const Owner&) const = default;
};

using List = std::vector<std::shared_ptr<ArgumentStorage>>;

void Add(Owner owner, const List& storage);
List Find(Owner owner);
List Take(Owner owner);

}  // namespace cudats::retained

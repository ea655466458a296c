#pragma once

#include <compare>
#include <string_view>

#include "types/context.h"

// The arguments that libraries go on using, under the handle whose release frees them. Any thread
// may release a handle, so there is one store for the process.
namespace cudats::kept {

struct Owner {
  std::string_view family;
  uint64_t handle;

  auto operator<=>(const Owner&) const = default;
};

using List = std::vector<std::shared_ptr<Holdings>>;

void Add(Owner owner, const List& holdings);
List Find(Owner owner);
List Take(Owner owner);

}  // namespace cudats::kept

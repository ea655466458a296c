#include "call/retained.h"

#include <map>
#include <mutex>

namespace cudats::retained {
namespace {

std::mutex mutex;

// Never destroyed, since a library may use these until the process is gone.
std::map<Owner, List>& Store() {
  static auto* const store = new std::map<Owner, List>;
  return *store;
}

}  // namespace

void Add(Owner owner, const List& storage) {
  if (storage.empty()) return;
  const std::lock_guard lock(mutex);
  List& list = Store()[owner];
  list.insert(list.end(), storage.begin(), storage.end());
}

List Find(Owner owner) {
  const std::lock_guard lock(mutex);
  const auto found = Store().find(owner);
  return found == Store().end() ? List() : found->second;
}

List Take(Owner owner) {
  const std::lock_guard lock(mutex);
  auto node = Store().extract(owner);
  return node ? std::move(node.mapped()) : List();
}

}  // namespace cudats::retained

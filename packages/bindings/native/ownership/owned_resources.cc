#include "ownership/owned_resources.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "background/background.h"

namespace cudats {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::weak_ptr<OwnedResources>> all;
};

Registry& registry() {
  // Never destroyed: a worker may be here while the process exits.
  static auto* const only = new Registry;
  return *only;
}

}  // namespace

Owned OwnedKindNamed(std::string_view name) {
  if (name == "lease") return Owned::kLease;
  if (name == "borrowedStream") return Owned::kBorrowedStream;
  if (name == "poolMemory") return Owned::kPoolMemory;
  if (name == "pool") return Owned::kPool;
  if (name == "ipcMemory") return Owned::kIpcMemory;
  if (name == "nvmlEventSet") return Owned::kNvmlEventSet;
  throw std::invalid_argument("There is no kind of resource named " + std::string(name));
}

std::shared_ptr<OwnedResources> OwnedResources::Create(bool isWorker) {
  const std::shared_ptr<OwnedResources> made(new OwnedResources(isWorker));
  const std::lock_guard lock(registry().mutex);
  std::erase_if(registry().all, [](const auto& each) { return each.expired(); });
  registry().all.push_back(made);
  return made;
}

bool OwnedResources::AnyThreadHasStream(const std::function<bool(const Resource&)>& test) {
  std::unique_lock registryLock(registry().mutex);
  const std::vector<std::weak_ptr<OwnedResources>> threads = registry().all;
  registryLock.unlock();
  for (const auto& thread : threads) {
    const std::shared_ptr<OwnedResources> resources = thread.lock();
    if (!resources) continue;
    const std::lock_guard lock(resources->mutex_);
    const auto end = resources->all_.upper_bound({Owned::kStream, UINT64_MAX});
    for (auto each = resources->all_.lower_bound({Owned::kStream, 0}); each != end; ++each) {
      if (test(each->second)) return true;
    }
  }
  return false;
}

void OwnedResources::Add(Resource resource) {
  if (!Tracks(resource.kind)) return;
  const std::lock_guard lock(mutex_);
  resource.order = ++added_;
  all_.emplace(Key{resource.kind, resource.handle, reinterpret_cast<uintptr_t>(resource.destroyer)},
               resource);
}

bool OwnedResources::Remove(Owned kind, uint64_t handle, void* destroyer) {
  const std::lock_guard lock(mutex_);
  return !all_.extract(Key{kind, handle, reinterpret_cast<uintptr_t>(destroyer)}).empty();
}

std::vector<Resource> OwnedResources::List(Owned first, Owned last) const {
  const std::lock_guard lock(mutex_);
  std::vector<Resource> found;
  const auto end = all_.upper_bound({last, UINT64_MAX});
  for (auto each = all_.lower_bound({first, 0}); each != end; ++each) found.push_back(each->second);
  std::ranges::sort(found, {},
                    [](const Resource& each) { return std::pair(each.kind, ~each.order); });
  return found;
}

bool OwnedResources::IsEmpty() const {
  const std::lock_guard lock(mutex_);
  return all_.empty();
}

void OwnedResources::SetGuest(std::shared_ptr<Background> guest) {
  const std::lock_guard lock(mutex_);
  guest_ = std::move(guest);
}

bool OwnedResources::IsGuestWorking() const {
  const std::lock_guard lock(mutex_);
  // Until it has closed, it may still start a call.
  return guest_ && (guest_->IfOpen([] {}) || guest_->IsWorking());
}

}  // namespace cudats

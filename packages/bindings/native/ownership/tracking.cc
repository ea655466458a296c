#include "ownership/tracking.h"

#include <algorithm>

#include "call/function.h"

namespace cudats {
namespace {

using enum Owned;
using enum Tracking::Action;

// Keep the functions that make something in step with src/support/ownership.ts.
constexpr Tracking kTracked[] = {
    {"cuStreamCreate", kMakes, kStream},
    {"cuStreamCreateWithPriority", kMakes, kStream},
    {"cuGreenCtxStreamCreate", kMakes, kStream},
    {"cuStreamDestroy", kReleases, kStream},
    {"cuEventCreate", kMakes, kEvent},
    {"cuIpcOpenEventHandle", kMakes, kEvent},
    {"cuEventDestroy", kReleases, kEvent},
    {"cuTexObjectCreate", kMakes, kTexture},
    {"cuTexObjectDestroy", kReleases, kTexture},
    {"cuSurfObjectCreate", kMakes, kSurface},
    {"cuSurfObjectDestroy", kReleases, kSurface},
    {"cuMemAllocFromPoolAsync", kMakes, kPoolMemory, 1, 2},
    {"cuMemPoolImportPointer", kMakes, kPoolMemory, 0, 1},
    {"cuMemFreeAsync", kReleases, kPoolMemory},
    {"cuMemMap", kMakes, kMapping, 1, 3},
    {"cuMemUnmap", kReleases, kMapping},
    {"cuMemAddressReserve", kMakes, kReservation, 1},
    {"cuMemAddressFree", kReleases, kReservation},
    {"cuMemCreate", kMakes, kChunk},
    {"cuMemImportFromShareableHandle", kMakes, kChunk},
    {"cuMemRelease", kReleases, kChunk},
    {"cuMemPoolCreate", kMakes, kPool},
    {"cuMemPoolImportFromShareableHandle", kMakes, kPool},
    {"cuMemPoolDestroy", kReleases, kPool},
    {"cuGraphInstantiateWithParams", kMakes, kGraphExec},
    {"cuGraphExecDestroy", kReleases, kGraphExec},
    {"cuGraphCreate", kMakes, kGraph},
    {"cuGraphDestroy", kReleases, kGraph},
    {"cuMemAlloc", kMakes, kMemory, 1},
    {"cuMemAllocManaged", kMakes, kMemory, 1},
    {"cuMemFree", kReleases, kMemory},
    {"cuMemHostAlloc", kMakes, kPinnedMemory, 1},
    {"cuMemFreeHost", kReleases, kPinnedMemory},
    {"cuArray3DCreate", kMakes, kArray},
    {"cuArrayDestroy", kReleases, kArray},
    {"cuMipmappedArrayCreate", kMakes, kMipmap},
    {"cuMipmappedArrayDestroy", kReleases, kMipmap},
    {"cuIpcOpenMemHandle", kMakes, kIpcMemory},
    {"cuIpcCloseMemHandle", kReleases, kIpcMemory},
    {"cuLibraryLoadData", kMakes, kLibrary},
    {"cuLibraryUnload", kReleases, kLibrary},
    {"cuGreenCtxCreate", kMakes, kGreenContext},
    {"cuGreenCtxDestroy", kReleases, kGreenContext},
    {"cuMemExportToShareableHandle", kMakes, kDescriptor, 0, 1},
    {"cuMemPoolExportToShareableHandle", kMakes, kDescriptor, 0, 1},
    {"cuStreamBeginCapture", kBeginsCapture},
    {"cuStreamBeginCaptureToGraph", kBeginsCapture},
};

// All give it through their first argument, except for cuMemMap, which is told the address.
uint64_t HandleMade(Owned kind, Word first) {
  if (kind == kMapping) return first;
  if (kind == kDescriptor) return *reinterpret_cast<const int32_t*>(first);
  return *reinterpret_cast<const uint64_t*>(first);
}

}  // namespace

const Tracking* FindTracking(const char* function, bool isOwned, const OwnedResources& resources) {
  const Tracking* const found =
      std::ranges::find(kTracked, std::string_view(function), &Tracking::function);
  if (found == std::end(kTracked) || (found->action == kMakes && !isOwned)) return nullptr;
  return resources.Tracks(found->kind) ? found : nullptr;
}

const char* ReleaserOf(Owned kind) {
  const auto releases = [&](const Tracking& each) {
    return each.action == kReleases && each.kind == kind;
  };
  return std::ranges::find_if(kTracked, releases)->function;
}

void InvokeTracked(const Binding& binding, const Word* words, char* returned) {
  const auto& [function, action, kind, sizeAt, parentAt] = *binding.tracking;
  std::unique_lock capture(CaptureMutex(), std::defer_lock);
  if (action == kBeginsCapture) capture.lock();
  // Before the call, since the driver may then give out the same handle again.
  if (action == kReleases) binding.resources->Remove(kind, words[0]);
  binding.function->invoke(binding.address, words, returned);
  int32_t status;
  std::memcpy(&status, returned, sizeof status);
  if (action != kMakes || status != 0) return;
  Resource made{kind, HandleMade(kind, words[0]), binding.caller.Captured().context};
  if (sizeAt) made.size = words[sizeAt];
  if (parentAt) made.parent = words[parentAt];
  binding.resources->Add(made);
}

void InvokeOnObject(const Binding& binding, const Word* words, char* returned) {
  const Lifetime& lifetime = binding.function->lifetime;
  const Owned kind = binding.library->objectKind;
  const auto handle = [&] { return lifetime.handle.Load(reinterpret_cast<const char*>(words)); };
  if (lifetime.action == Lifetime::kDestroys)
    binding.objects->Remove(kind, handle(), binding.destroyer);
  binding.function->invoke(binding.address, words, returned);
  int32_t status;
  std::memcpy(&status, returned, sizeof status);
  if (lifetime.action != Lifetime::kMakes) return;
  // A communicator that is still connecting, or has failed to, has to be aborted too.
  if (kind == kCommunicator ? handle() == 0 : status != 0) return;
  Resource made{kind, handle(), binding.caller.Captured().context};
  made.destroyer = binding.destroyer;
  binding.objects->Add(made);
}

std::mutex& CaptureMutex() {
  static auto* const only = new std::mutex;
  return *only;
}

}  // namespace cudats

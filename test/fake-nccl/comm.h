#pragma once

#include <nccl.h>

#include <atomic>
#include <optional>
#include <set>

#include "../fake-driver/call.h"

// An NCCL for the fake driver, whose ranks pass their data through files in the temporary folder.
// As over NVLink, it never notices that a rank has died: work waits for it until it is aborted.
struct ncclComm {
  void Post(int to, const std::string& lane, std::string_view bytes);
  // The next message of that rank, if it has come.
  std::optional<std::string> Take(int from, const std::string& lane);
  // Blocks the calling thread until each of them has done the same. False after an abort.
  bool Meet(const std::set<int>& peers, const std::string& lane);

  std::string id;
  int rank, size, device;
  std::atomic<bool> isAborted = false, isFreed = false;
  // The calls that are using it now.
  std::atomic<int> users = 0;
  // Those with which a send or a recv no longer blocks.
  std::set<int> connected = {};
  // Work on streams runs in the order in which it was queued. The driver's lock guards these.
  int queued = 0, finished = 0;
  std::mutex mutex = {};
  // How many messages have gone or come, by the start of their files' names.
  std::map<std::string, int> posted = {}, taken = {};
};

namespace fake_nccl {

// One call's share of the work.
struct Task {
  struct Part {
    int peer;
    uintptr_t address;
    size_t bytes;
  };

  std::string lane;
  std::vector<Part> sends = {}, receives = {};
  // If it is set, the parts that are received are combined at their one address.
  std::optional<std::pair<ncclDataType_t, ncclRedOp_t>> reduction = {};
};

// What a test can change.
struct Settings {
  std::atomic<int> version = NCCL_VERSION_CODE;
  std::atomic<int> asyncError = ncclSuccess;
  // What the next call that queues work fails with.
  std::atomic<int> refusal = ncclSuccess;
};

Settings& settings();
void Violate(const std::string& what);
// Adds to the calling thread's group, or runs it as a group of its own.
ncclResult_t Queue(ncclComm_t comm, cudaStream_t stream, Task task);
void Enqueue(ncclComm_t comm, cudaStream_t stream, std::vector<Task> tasks);

}  // namespace fake_nccl

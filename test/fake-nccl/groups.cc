// Communicators and groups. As in the real one, what can block is put off until a group ends.
#include <random>

#include "comm.h"

namespace fake_nccl {
namespace {

struct Group {
  int depth = 0;
  std::vector<ncclComm_t> starting = {}, ending = {};
  std::vector<std::pair<std::pair<ncclComm_t, cudaStream_t>, std::vector<Task>>> tasks = {};
};

thread_local Group group;

void Count(int change) {
  const std::lock_guard lock(fake::state().mutex);
  fake::state().live["nccl communicators"] += change;
}

bool Start(ncclComm_t comm) {
  std::set<int> all;
  for (int peer = 0; peer < comm->size; peer++) all.insert(peer);
  return comm->Meet(all, "start");
}

bool Connect(ncclComm_t comm, const std::vector<Task>& tasks) {
  std::set<int> peers;
  for (const Task& task : tasks) {
    if (task.lane != "pair") continue;
    const int peer = (task.sends.empty() ? task.receives : task.sends)[0].peer;
    if (comm->connected.insert(peer).second) peers.insert(peer);
  }
  return comm->Meet(peers, "connect");
}

// Its memory stays, so that a later use is noticed.
void Free(ncclComm_t comm) {
  if (comm->isFreed.exchange(true)) Violate("A communicator was ended twice");
  if (comm->users > 0) Violate("A communicator was freed during a call");
  Count(-1);
}

ncclResult_t EndGroup(bool isSimulated) {
  if (group.depth == 0) return ncclInvalidUsage;
  if (--group.depth > 0) return ncclSuccess;
  Group ended = std::exchange(group, {});
  bool isWell = true;
  for (const ncclComm_t comm : ended.starting) {
    isWell &= Start(comm);
    --comm->users;
  }
  for (auto& [where, tasks] : ended.tasks) {
    const auto [comm, stream] = where;
    const int calls = tasks.size();
    if (!isSimulated && (isWell &= Connect(comm, tasks))) Enqueue(comm, stream, std::move(tasks));
    comm->users -= calls;
  }
  for (const ncclComm_t comm : ended.ending) Free(comm);
  return isWell ? ncclSuccess : ncclInternalError;
}

}  // namespace

Settings& settings() {
  static Settings all;
  return all;
}

void Violate(const std::string& what) {
  const std::lock_guard lock(fake::state().mutex);
  fake::state().violations.push_back(what);
}

ncclResult_t Queue(ncclComm_t comm, cudaStream_t stream, Task task) {
  if (const int refusal = settings().refusal.exchange(0)) return ncclResult_t(refusal);
  if (comm->isFreed) Violate("A communicator was used after its end");
  ++comm->users;
  ++group.depth;
  const std::pair where(comm, stream);
  if (group.tasks.empty() || group.tasks.back().first != where) group.tasks.push_back({where, {}});
  group.tasks.back().second.push_back(std::move(task));
  return EndGroup(false);
}

}  // namespace fake_nccl

using namespace fake_nccl;

ncclResult_t ncclGetVersion(int* version) {
  *version = settings().version;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t) { return "the fake has failed"; }
const char* ncclGetLastError(ncclComm_t) { return "a warning of the fake"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::random_device random;
  for (char& each : id->internal) each = 'a' + random() % 26;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++group.depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() { return EndGroup(false); }
ncclResult_t ncclGroupSimulateEnd(ncclSimInfo_t*) { return EndGroup(true); }

ncclResult_t ncclCommInitRankConfig(ncclComm_t* made, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t*) {
  if (!fake::current) return ncclUnhandledCudaError;
  *made = new ncclComm{std::string(id.internal, 16), rank, size, fake::current->device};
  ++(*made)->users;
  Count(1);
  ++group.depth;
  group.starting.push_back(*made);
  return EndGroup(false);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  if (comm->isFreed) Violate("A communicator was asked about after its end");
  *error = ncclResult_t(settings().asyncError.load());
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  ++group.depth;
  group.ending.push_back(comm);
  return EndGroup(false);
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  comm->isAborted = true;
  return ncclCommDestroy(comm);
}

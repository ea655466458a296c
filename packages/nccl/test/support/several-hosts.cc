// An NCCL that lets one process have two ranks on one GPU. The real one refuses that unless their
// NCCL_HOSTIDs differ, and it reads that variable once. So this gives each rank a copy of the real
// one.
#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

namespace {

struct Id {
  char bytes[128];
};

using Word = unsigned long;

template <typename... Arguments>
int Call(void* copy, const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(copy, name))(arguments...);
}

void* Load(const std::string& number) {
  void* const copy = dlopen((std::getenv("TEST_NCCL_COPIES") + number).c_str(), RTLD_NOW);
  setenv("NCCL_HOSTID", ("h" + number).c_str(), 1);
  Word comm;
  const int device = 0;
  if (!copy || Call(copy, "ncclCommInitAll", &comm, 1, &device)) std::abort();
  Call(copy, "ncclCommDestroy", comm);
  return copy;
}

const std::array<void*, 2> copies = {Load("0"), Load("1")};
std::mutex mutex;
std::map<Word, void*> owners;

void* OwnerOf(Word comm) {
  const std::lock_guard<std::mutex> lock(mutex);
  return owners.at(comm);
}

template <typename... Arguments>
int CallAll(const char* name, Arguments... arguments) {
  int status = 0;
  for (void* const copy : copies) status |= Call(copy, name, arguments...);
  return status;
}

}  // namespace

// Every argument of these is passed as one word. `comm` says which of them is the communicator.
#define FORWARD(name, comm)                                                  \
  int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) { \
    return Call(OwnerOf(comm), #name, a, b, c, d, e, f, g, h);               \
  }

extern "C" {

FORWARD(ncclCommAbort, a)
FORWARD(ncclCommDestroy, a)
FORWARD(ncclCommGetAsyncError, a)
FORWARD(ncclAllGather, e)
FORWARD(ncclSend, e)
FORWARD(ncclRecv, e)
FORWARD(ncclAllReduce, f)
FORWARD(ncclReduceScatter, f)
FORWARD(ncclBroadcast, f)

int ncclGetVersion(int* version) { return Call(copies[0], __func__, version); }
int ncclGetUniqueId(Id* id) { return Call(copies[0], __func__, id); }
int ncclGroupStart() { return CallAll(__func__); }
int ncclGroupEnd() { return CallAll(__func__); }
int ncclGroupSimulateEnd(void* info) { return CallAll(__func__, info); }
const char* ncclGetErrorString(int) { return "a copy has failed"; }
const char* ncclGetLastError(Word) { return ""; }

int ncclCommInitRankConfig(Word* comm, int size, Id id, int rank, void* config) {
  const int status = Call(copies.at(rank), __func__, comm, size, id, rank, config);
  const std::lock_guard<std::mutex> lock(mutex);
  owners[*comm] = copies[rank];
  return status;
}
}

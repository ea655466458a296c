// Each call, as the parts that this rank sends and receives.
#include "comm.h"

using namespace fake_nccl;

namespace {

constexpr int kAll = -1;

// One side of a collective: rank r's part lies r * `step` bytes on.
struct Side {
  const void* start;
  int peer;
  size_t step = 0;
};

size_t Bytes(size_t count, ncclDataType_t type) {
  constexpr size_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  return count * sizes[type];
}

std::vector<Task::Part> PartsOf(ncclComm_t comm, std::optional<Side> side, size_t bytes) {
  std::vector<Task::Part> parts;
  for (int peer = 0; side && peer < comm->size; peer++) {
    if (side->peer != kAll && side->peer != peer) continue;
    parts.push_back({peer, uintptr_t(side->start) + peer * side->step, bytes});
  }
  return parts;
}

Task Exchange(ncclComm_t comm, size_t bytes, std::optional<Side> sent, std::optional<Side> received,
              decltype(Task::reduction) reduction = {}) {
  return {"all", PartsOf(comm, sent, bytes), PartsOf(comm, received, bytes), reduction};
}

std::optional<Side> AtRoot(ncclComm_t comm, int root, Side side) {
  return comm->rank == root ? std::optional(side) : std::nullopt;
}

}  // namespace

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = Bytes(count, type);
  return Queue(comm, stream, Exchange(comm, bytes, Side{from, kAll}, Side{to, kAll}, {{type, op}}));
}

ncclResult_t ncclReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  const auto received = AtRoot(comm, root, {to, kAll});
  return Queue(comm, stream,
               Exchange(comm, Bytes(count, type), Side{from, root}, received, {{type, op}}));
}

ncclResult_t ncclReduceScatter(const void* from, void* to, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = Bytes(count, type);
  return Queue(comm, stream,
               Exchange(comm, bytes, Side{from, kAll, bytes}, Side{to, kAll}, {{type, op}}));
}

ncclResult_t ncclBroadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  const auto sent = AtRoot(comm, root, {from, kAll});
  return Queue(comm, stream, Exchange(comm, Bytes(count, type), sent, Side{to, root}));
}

ncclResult_t ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = Bytes(count, type);
  return Queue(comm, stream, Exchange(comm, bytes, Side{from, kAll}, Side{to, kAll, bytes}));
}

ncclResult_t ncclAlltoAll(const void* from, void* to, size_t count, ncclDataType_t type,
                          ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = Bytes(count, type);
  return Queue(comm, stream, Exchange(comm, bytes, Side{from, kAll, bytes}, Side{to, kAll, bytes}));
}

ncclResult_t ncclGather(const void* from, void* to, size_t count, ncclDataType_t type, int root,
                        ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = Bytes(count, type);
  const auto received = AtRoot(comm, root, {to, kAll, bytes});
  return Queue(comm, stream, Exchange(comm, bytes, Side{from, root}, received));
}

ncclResult_t ncclScatter(const void* from, void* to, size_t count, ncclDataType_t type, int root,
                         ncclComm_t comm, cudaStream_t stream) {
  const size_t bytes = Bytes(count, type);
  const auto sent = AtRoot(comm, root, {from, kAll, bytes});
  return Queue(comm, stream, Exchange(comm, bytes, sent, Side{to, root}));
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  return Queue(comm, stream, {"pair", {{peer, uintptr_t(from), Bytes(count, type)}}});
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return Queue(comm, stream, {"pair", {}, {{peer, uintptr_t(to), Bytes(count, type)}}});
}

// What happens when a stream gets to a group's tasks.
#include <algorithm>
#include <cstring>

#include "../fake-driver/graphs.h"
#include "comm.h"

namespace fake_nccl {
namespace {

template <typename T>
void Combine(const std::vector<std::string>& parts, ncclRedOp_t op, void* result) {
  for (size_t at = 0; at < parts[0].size(); at += sizeof(T)) {
    T total = 0, next;
    for (const std::string& part : parts) {
      std::memcpy(&next, part.data() + at, sizeof next);
      total = &part == &parts[0] ? next
              : op == ncclProd   ? total * next
              : op == ncclMin    ? std::min(total, next)
              : op == ncclMax    ? std::max(total, next)
                                 : total + next;
    }
    if (op == ncclAvg) total /= T(parts.size());
    std::memcpy(static_cast<char*>(result) + at, &total, sizeof total);
  }
}

void Deliver(const Task& task, const std::vector<std::string>& parts) {
  for (size_t i = 0; i < parts.size(); i++) {
    const auto [peer, address, bytes] = task.receives[i];
    if (bytes == 0 || !fake::state().Touch("NCCL", address, bytes)) return;
    std::memcpy(reinterpret_cast<void*>(address), parts[i].data(), bytes);
  }
  if (!task.reduction || parts.empty()) return;
  const std::map<ncclDataType_t, decltype(&Combine<float>)> combiners = {
      {ncclInt8, Combine<int8_t>},   {ncclUint8, Combine<uint8_t>},
      {ncclInt32, Combine<int32_t>}, {ncclUint32, Combine<uint32_t>},
      {ncclInt64, Combine<int64_t>}, {ncclUint64, Combine<uint64_t>},
      {ncclFloat32, Combine<float>}, {ncclFloat64, Combine<double>}};
  const auto [type, op] = *task.reduction;
  if (!combiners.contains(type)) return fake::state().violations.push_back("It has no halves");
  combiners.at(type)(parts, op, reinterpret_cast<void*>(task.receives[0].address));
}

// Each launch of a graph runs a copy.
class Run {
 public:
  Run(ncclComm_t comm, std::vector<Task> tasks, std::optional<int> turn = {})
      : comm_(comm), tasks_(std::move(tasks)), turn_(turn) {}

  bool operator()() {
    if (comm_->isAborted) return true;
    if (comm_->isFreed) fake::state().violations.push_back("NCCL ran after ncclCommDestroy");
    if (turn_ && *turn_ != comm_->finished) return false;
    if (!std::exchange(hasSent_, true)) Send();
    for (; next_ < tasks_.size(); next_++) {
      const Task& task = tasks_[next_];
      while (parts_.size() < task.receives.size()) {
        const Task::Part& part = task.receives[parts_.size()];
        const std::optional<std::string> bytes = comm_->Take(part.peer, task.lane);
        // With another count, the real one hangs too.
        if (!bytes || bytes->size() != part.bytes) return false;
        parts_.push_back(*bytes);
      }
      Deliver(task, std::exchange(parts_, {}));
    }
    if (turn_) ++comm_->finished;
    return true;
  }

 private:
  void Send() {
    for (const Task& task : tasks_) {
      for (const auto& [peer, address, bytes] : task.sends) {
        const bool isThere = bytes > 0 && fake::state().Touch("NCCL", address, bytes);
        const auto start = reinterpret_cast<const char*>(address);
        comm_->Post(peer, task.lane, isThere ? std::string_view(start, bytes) : "");
      }
    }
  }

  const ncclComm_t comm_;
  const std::vector<Task> tasks_;
  const std::optional<int> turn_;
  bool hasSent_ = false;
  size_t next_ = 0;
  std::vector<std::string> parts_;
};

}  // namespace

void Enqueue(ncclComm_t comm, cudaStream_t given, std::vector<Task> tasks) {
  // A group may hold the work of several devices.
  const CUcontext caller = fake::current;
  CUctx_st own{comm->device};
  fake::current = &own;
  {
    fake::Call call("ncclKernel", fake::Needs::kContext);
    const CUstream stream = call.status() ? nullptr : call.Use(given);
    if (stream && stream->capturing) {
      fake::AddWork(fake::CapturedBy(stream), Run(comm, std::move(tasks)));
    } else if (stream) {
      call.Enqueue(stream, Run(comm, std::move(tasks), comm->queued++));
    }
  }
  fake::current = caller;
}

}  // namespace fake_nccl

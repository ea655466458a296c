#include <filesystem>
#include <fstream>
#include <thread>

#include "comm.h"

namespace {

std::string NameOf(const ncclComm& comm, int from, int to, const std::string& lane) {
  const std::string name = "fake-nccl-" + comm.id + "-" + std::to_string(from) + "-" +
                           std::to_string(to) + "-" + lane + "-";
  return std::filesystem::temp_directory_path() / name;
}

}  // namespace

void ncclComm::Post(int to, const std::string& lane, std::string_view bytes) {
  const std::lock_guard lock(mutex);
  const std::string name = NameOf(*this, rank, to, lane);
  const std::string path = name + std::to_string(posted[name]++);
  std::ofstream(path + ".part", std::ios::binary) << bytes;
  std::error_code ignored;
  std::filesystem::rename(path + ".part", path, ignored);
}

std::optional<std::string> ncclComm::Take(int from, const std::string& lane) {
  const std::lock_guard lock(mutex);
  const std::string name = NameOf(*this, from, rank, lane);
  const std::string path = name + std::to_string(taken[name]);
  std::ifstream file(path, std::ios::binary);
  if (!file) return {};
  ++taken[name];
  std::filesystem::remove(path);
  return std::string(std::istreambuf_iterator<char>(file), {});
}

bool ncclComm::Meet(const std::set<int>& peers, const std::string& lane) {
  for (const int peer : peers) Post(peer, lane, "");
  for (const int peer : peers) {
    while (!isAborted && !Take(peer, lane)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return !isAborted;
}

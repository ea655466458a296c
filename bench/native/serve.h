// A C contender's side of src/harness/processes.ts.
#pragma once

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <string>

// For any of CUDA's libraries, in all of which 0 is success.
#define CHECK(call)                                               \
  do {                                                            \
    if (const int status = call) {                                \
      std::fprintf(stderr, "%s failed with %d\n", #call, status); \
      std::exit(1);                                               \
    }                                                             \
  } while (false)

struct Batch {
  double cost;
  long confirmed;
  std::optional<unsigned> digest = {};
  std::optional<std::array<double, 2>> sketch = {};
};

using Case = std::function<Batch(int calls)>;
using Cases = std::map<std::string, Case>;

// Times `work`, which makes all the calls, and then asks `confirm` how many did their job.
template <typename Work, typename Confirm>
Case Timed(Work work, Confirm confirm) {
  return [=](int calls) mutable {
    const auto start = std::chrono::steady_clock::now();
    work(calls);
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    return Batch{time.count() / calls, static_cast<long>(confirm(calls))};
  };
}

// The work of making one call after another.
template <typename Call>
auto Each(Call call) {
  return [=](int calls) mutable {
    for (int i = 0; i < calls; ++i) call(i);
  };
}

inline void Serve(const Cases& cases, const std::string& version = "") {
  std::string names;
  for (const auto& each : cases) names += (names.empty() ? "\"" : ",\"") + each.first + "\"";
  std::printf("{\"version\":\"%s\",\"cases\":[%s]}\n", version.c_str(), names.c_str());
  std::fflush(stdout);
  char name[64];
  for (int calls; std::scanf("%63s %d", name, &calls) == 2;) {
    const Batch batch = cases.at(name)(calls);
    std::printf("{\"cost\":%f,\"confirmed\":%ld", batch.cost, batch.confirmed);
    if (batch.digest) std::printf(",\"digest\":%u", *batch.digest);
    if (const auto& sketch = batch.sketch) {
      std::printf(",\"sketch\":[%g,%g]", (*sketch)[0], (*sketch)[1]);
    }
    std::puts("}");
    std::fflush(stdout);
  }
}

// Stands in for core's header on the host.
#pragma once

namespace cuda_ts {

inline const char* first_failure = "";

struct checks {
  void fail(const char* message, double = 0, double = 0) {
    if (!*first_failure) first_failure = message;
  }
};

}  // namespace cuda_ts

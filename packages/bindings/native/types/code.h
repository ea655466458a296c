#pragma once

#include "types/type.h"

namespace cudats {

// The bytes of PTX, a cubin or the like, given as a buffer or a string. The libraries read these
// up to a NUL or as far as their headers say, whatever size they are told.
class CodeType : public ByteType {
 public:
  Run CreateMany(Scope, const Site&, napi_value) const override;
};

}  // namespace cudats

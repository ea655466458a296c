#include "call/function.h"

#include "call/output_arrays.h"
#include "library.h"

namespace cudats {

bool Binding::Resolve(void* handle) {
  const auto find = [&](const char* symbols, void*& out) {
    return !symbols || !*symbols || (out = FindSymbol(handle, symbols));
  };
  return find(function->symbols, address) &&
         find(function->outputArrays ? function->outputArrays->layout.sizerSymbols : "", sizer) &&
         find(function->pointerModeSymbols, pointerModeGetter) &&
         find(function->lifetime.destroyerSymbols, destroyer);
}

}  // namespace cudats

#include "kernels.h"

#include <cstdio>
#include <cstring>
#include <set>

using namespace fake;

// Parameters lie at multiples of 64, so that a launch which ignores the driver's offsets is caught.
static size_t OffsetOf(const std::vector<size_t>& sizes, size_t index) {
  size_t offset = 0;
  for (size_t i = 0; i < index; ++i) offset += (sizes[i] + 63) / 64 * 64;
  return offset;
}

static auto& functions = *new std::set<CUfunction>;

CUresult cuLibraryLoadData(CUlibrary* library, const void*, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  ENTER(kInit);
  *library = new CUlib_st;
  ++state().live["libraries"];
  return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library) {
  ENTER(kInit);
  if (!library->loaded) state().violations.push_back("A library was unloaded twice");
  library->loaded = false;
  --state().live["libraries"];
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  ENTER(kInit);
  *kernel = new CUkern_st{library, name};
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  ENTER(kContext);
  functions.insert(*function = new CUfunc_st{kernel, current->device});
  return CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  ENTER(kInit);
  const std::vector<size_t>& sizes = state().parameterSizes[kernel->name];
  if (index >= sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = OffsetOf(sizes, index);
  *size = sizes[index];
  return CUDA_SUCCESS;
}

// The bindings ask this of a function or a kernel for their own checks, so it is left out of the
// record.
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  const std::lock_guard lock(state().mutex);
  const CUkernel kernel =
      functions.contains(function) ? function->kernel : reinterpret_cast<CUkernel>(function);
  const std::vector<size_t>& sizes = state().parameterSizes[kernel->name];
  if (index >= sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = OffsetOf(sizes, index);
  *size = sizes[index];
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  ENTER(kContext);
  const int threads = state().threadLimits.try_emplace(function->kernel->name, 512).first->second;
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? threads
           : attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
               ? function->sharedMemoryLimit
               : 0;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ENTER(kContext);
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_INVALID_VALUE;
  function->sharedMemoryLimit = value;
  return CUDA_SUCCESS;
}

std::vector<std::string> fake::ReadArguments(CUkernel kernel, void** parameters) {
  std::vector<std::string> values;
  for (const size_t size : state().parameterSizes[kernel->name]) {
    values.emplace_back(static_cast<const char*>(*parameters++), size);
  }
  return values;
}

template <typename T>
static T ValueOf(const std::string& bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

// Kernels of these names stand for ones that go wrong.
static void Misbehave(const std::string& name, const std::vector<std::string>& values, int device) {
  if (name == "crash") {
    state().faults[device] = CUDA_ERROR_ILLEGAL_ADDRESS;
  } else if (name == "insist") {
    state().faults[device] = CUDA_ERROR_ASSERT;
    for (const int thread : {0, 31}) {
      std::fprintf(stderr, "%s:%d: %s: block: [2,0,0], thread: [%d,1,0] Assertion `%s` failed.\n",
                   "/proc/self/cwd/a b/k.cu", 12, "void ns::insist(int)", thread,
                   "n == 1 && \"n: `one`\"");
    }
  } else if (name == "shift" && values.size() == 4) {
    // shift(char* to, const char* from, long long offset, int count)
    const auto offset = ValueOf<int64_t>(values[2]);
    std::memmove(ValueOf<char*>(values[0]) + offset, ValueOf<char*>(values[1]) + offset,
                 ValueOf<int>(values[3]));
  }
}

CUresult fake::Run(Call& call, CUkernel kernel, Launch launch) {
  std::vector<uintptr_t> arrays;
  for (const std::string& value : launch.parameters) {
    uintptr_t address = 0;
    if (value.size() == sizeof address) std::memcpy(&address, value.data(), sizeof address);
    if (state().allocations.contains(address)) arrays.push_back(address);
  }
  // A kernel of this name stands for one that prints a line for each block.
  const unsigned lines = kernel->name == "greet" ? launch.grid[0] : 0;
  if (lines > 0) state().hasPrinted = true;
  const std::vector<std::string> values = launch.parameters;
  const int device = current->device;
  return call.Enqueue(state().launches.emplace_back(std::move(launch)).stream, [=] {
    if (!kernel->library->loaded) state().violations.push_back("An unloaded kernel ran");
    for (const uintptr_t address : arrays) state().Touch("A kernel", address, 1);
    for (unsigned i = 0; i < lines; ++i) state().output += "gpu\n";
    Misbehave(kernel->name, values, device);
    if (state().standIn) state().standIn(kernel->name, values);
    return true;
  });
}

static CUresult Start(Call& call, CUfunction function, const CUlaunchConfig& config,
                      void** parameters, void** extra) {
  if (function->device != current->device) return CUDA_ERROR_INVALID_HANDLE;
  if (static_cast<int>(config.sharedMemBytes) > function->sharedMemoryLimit)
    return CUDA_ERROR_INVALID_VALUE;
  const CUkernel kernel = function->kernel;
  std::vector<void*> unpacked;
  if (extra) {
    const std::vector<size_t>& sizes = state().parameterSizes[kernel->name];
    const bool isRight =
        !parameters && extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER &&
        extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == CU_LAUNCH_PARAM_END &&
        *static_cast<size_t*>(extra[3]) == OffsetOf(sizes, sizes.size() - 1) + sizes.back();
    if (!isRight) return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < sizes.size(); ++i)
      unpacked.push_back(static_cast<char*>(extra[1]) + OffsetOf(sizes, i));
    parameters = unpacked.data();
  }
  return Run(call, kernel,
             {kernel->name,
              {config.gridDimX, config.gridDimY, config.gridDimZ},
              {config.blockDimX, config.blockDimY, config.blockDimZ},
              config.sharedMemBytes,
              config.hStream,
              ReadArguments(kernel, parameters)});
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedMemory,
                        CUstream stream, void** parameters, void** extra) {
  const ContextOfStream context(stream);
  ENTER(kContext);
  return Start(call, function,
               {gridX, gridY, gridZ, blockX, blockY, blockZ, sharedMemory, stream, nullptr, 0},
               parameters, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters,
                          void** extra) {
  const ContextOfStream context(config->hStream);
  ENTER(kContext);
  return Start(call, function, *config, parameters, extra);
}

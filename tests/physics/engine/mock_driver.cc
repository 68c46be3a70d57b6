// A stand-in for NVIDIA's driver, with two GPUs. It refuses what cuda.h says that the driver
// refuses, and runs a launch as a GPU would: through block.h, with every thread on a stack of its
// own, waiting at each barrier for the others.

#include <ucontext.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "xla/ffi/api/c_api.h"

namespace {

struct Index {
  unsigned x;
} threadIdx, blockIdx, blockDim;

enum class Waiting { kForNothing, kForWarp, kForBlock, kHasEnded };

struct Thread {
  ucontext_t context;
  Waiting waiting;
  const void* barrier;  // where in the code
  bool vote;
  std::vector<char> stack;
};

std::vector<Thread> threads;
ucontext_t scheduler;
bool any_vote;

void wait(Waiting waiting, const void* barrier, bool vote) {
  Thread& thread = threads[threadIdx.x];
  thread.waiting = waiting, thread.barrier = barrier, thread.vote = vote;
  swapcontext(&thread.context, &scheduler);
}

void __syncwarp() { wait(Waiting::kForWarp, __builtin_return_address(0), false); }
void __syncthreads() { wait(Waiting::kForBlock, __builtin_return_address(0), false); }
bool __syncthreads_or(bool vote) {
  wait(Waiting::kForBlock, __builtin_return_address(0), vote);
  return any_vote;
}

}  // namespace

#include "cuda/block.h"

namespace {

using namespace evogym::team;

enum Result { kSuccess, kInvalidValue, kNoDevice = 100, kNotFound = 500, kLaunchFailed = 719 };

constexpr int kDevices = 2, kDefaultSharedBytes = 48 << 10;
char the_stream;

struct Kernel {
  void (*run)(const void* launch, uint8_t* shared_memory);
  int most_shared_bytes[kDevices] = {kDefaultSharedBytes, kDefaultSharedBytes};
};

// The test sets what goes wrong in the environment.
bool has_fault(const char* name) {
  const char* const fault = std::getenv("MOCK_DRIVER_FAULT");
  return fault && std::strcmp(fault, name) == 0;
}

int most_shared_bytes() { return has_fault("little shared memory") ? 1024 : 227 << 10; }

template <typename Launch, bool kInScratch>
void run(const void* parameter, uint8_t* shared_memory) {
  Launch launch = *static_cast<const Launch*>(parameter);
  launch.method.substeps -= has_fault(kInScratch ? "wrong in scratch" : "wrong in shared");
  run_block<kInScratch>(launch, shared_memory);
  if (has_fault("no sink depth")) launch.sink_depth.rows[blockIdx.x] = NAN;
}

struct {
  const Kernel* kernel;
  const void* launch;
  uint8_t* shared_memory;
} running;

void run_thread() {
  running.kernel->run(running.launch, running.shared_memory);
  wait(Waiting::kHasEnded, nullptr, false);
}

// Releases the threads if all wait in that way at one place.
bool release(int first, int end, Waiting waiting) {
  const auto is_there = [&](const Thread& thread) {
    return thread.waiting == waiting && thread.barrier == threads[first].barrier;
  };
  if (!std::all_of(&threads[first], threads.data() + end, is_there)) return false;
  for (int t = first; t < end; ++t) threads[t].waiting = Waiting::kForNothing;
  return true;
}

// Returns false if its threads part ways at a barrier.
bool run_one_block() {
  static std::minstd_rand random;
  std::vector<unsigned> order;
  for (Thread& thread : threads) {
    order.push_back(order.size());
    thread.waiting = Waiting::kForNothing;
    thread.stack.resize(64 << 10);
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
    makecontext(&thread.context, run_thread, 0);
  }
  for (;;) {
    std::shuffle(order.begin(), order.end(), random);
    for (unsigned t : order) {
      if (threads[t].waiting != Waiting::kForNothing) continue;
      threadIdx.x = t;
      swapcontext(&scheduler, &threads[t].context);
    }
    bool goes_on = false;
    for (unsigned t = 0; t < blockDim.x; t += kWarp) {
      goes_on |= release(t, t + kWarp, Waiting::kForWarp);
    }
    if (goes_on) continue;
    any_vote = std::any_of(threads.begin(), threads.end(), [](auto& each) { return each.vote; });
    if (!release(0, blockDim.x, Waiting::kForBlock)) {
      return release(0, blockDim.x, Waiting::kHasEnded);
    }
  }
}

XLA_FFI_Handler* launchers[3];

// XLA has no stream on a CPU, so this adds one to what it passes on.
template <int kPrecision>
XLA_FFI_Error* with_stream(XLA_FFI_CallFrame* frame) {
  XLA_FFI_Api api = *frame->api;
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* args) -> XLA_FFI_Error* {
    args->stream = &the_stream;
    return nullptr;
  };
  XLA_FFI_CallFrame changed = *frame;
  changed.api = &api;
  return launchers[kPrecision](&changed);
}

}  // namespace

extern "C" {

struct {
  int count, blocks, threads, shared_bytes;  // but for the count, of the last one
} mock_launches;

// Takes the handler that would be registered for CUDA, and gives one for the CPU.
XLA_FFI_Handler* mock_adopt(int precision, XLA_FFI_Handler* launcher) {
  XLA_FFI_Handler* const adapters[] = {with_stream<0>, with_stream<1>, with_stream<2>};
  launchers[precision] = launcher;
  return adapters[precision];
}

// What a handler tells XLA of itself.
int mock_is_for_command_buffers(XLA_FFI_Handler* handler) {
  XLA_FFI_Metadata metadata{};
  metadata.struct_size = XLA_FFI_Metadata_STRUCT_SIZE;
  XLA_FFI_Metadata_Extension extension{
      {XLA_FFI_Metadata_Extension_STRUCT_SIZE, XLA_FFI_Extension_Metadata, nullptr}, &metadata};
  XLA_FFI_CallFrame frame{};
  frame.struct_size = XLA_FFI_CallFrame_STRUCT_SIZE;
  frame.extension_start = &extension.extension_base;
  return !handler(&frame) && metadata.traits & XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE;
}

int cuInit(unsigned flags) {
  return flags ? kInvalidValue : has_fault("no device") ? kNoDevice : 0;
}

int cuDriverGetVersion(int* version) {
  *version = has_fault("old driver") ? 11080 : has_fault("newer driver") ? 12080 : 12040;
  return kSuccess;
}

int cuGetErrorName(int code, const char** name) {
  *name = code == kNoDevice ? "CUDA_ERROR_NO_DEVICE" : nullptr;
  return *name ? kSuccess : kInvalidValue;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return is_below(ordinal, kDevices) ? kSuccess : kInvalidValue;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int major = has_fault("unknown architecture") ? 99 : 9 - (device && has_fault("mixed"));
  *value = attribute == 75 ? major : attribute == 97 ? most_shared_bytes() : 0;
  return attribute == 75 || attribute == 76 || attribute == 97 ? kSuccess : kInvalidValue;
}

int cuLibraryLoadData(void** library, const void* code, void*, void*, unsigned jit_options, void*,
                      void*, unsigned library_options) {
  *library = &the_stream;
  const bool is_cubin = std::memcmp(code, "\177ELF", 4) == 0 && !has_fault("no load");
  return is_cubin && !jit_options && !library_options ? kSuccess : kInvalidValue;
}

int cuLibraryGetKernel(Kernel** kernel, void* library, const char* name) {
  const std::pair<std::string, Kernel> kernels[] = {
      {"evogym_fast_in_shared", {run<FastLaunch, false>}},
      {"evogym_fast_in_scratch", {run<FastLaunch, true>}},
      {"evogym_float32_in_shared", {run<ExactLaunch<float>, false>}},
      {"evogym_float32_in_scratch", {run<ExactLaunch<float>, true>}},
      {"evogym_float64_in_shared", {run<ExactLaunch<double>, false>}},
      {"evogym_float64_in_scratch", {run<ExactLaunch<double>, true>}}};
  for (const auto& [known, found] : kernels) {
    if (library == &the_stream && known == name) return *kernel = new Kernel(found), kSuccess;
  }
  return kNotFound;
}

int cuKernelGetAttribute(int* value, int attribute, Kernel*, int) {
  *value = 0;
  return attribute == 1 ? kSuccess : kInvalidValue;
}

int cuKernelSetAttribute(int attribute, int value, Kernel* kernel, int device) {
  if (attribute != 8 || value > most_shared_bytes()) return kInvalidValue;
  kernel->most_shared_bytes[device] = value;
  return kSuccess;
}

int cuLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void* stream, void** parameters, void** extra) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const unsigned allowed = std::min(kernel->most_shared_bytes[0], kernel->most_shared_bytes[1]);
  if (!blocks || grid_y * grid_z * block_y * block_z != 1 || !block_x || block_x > 512 ||
      block_x % kWarp || shared_bytes > allowed || stream != &the_stream || extra) {
    return kInvalidValue;
  }
  if (has_fault("no launch")) return kLaunchFailed;
  mock_launches = {mock_launches.count + 1, int(blocks), int(block_x), int(shared_bytes)};
  threads.resize(blockDim.x = block_x);
  constexpr int kGuard = 256;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    std::vector<uint8_t> memory(shared_bytes + kGuard, 0xff);
    running = {kernel, parameters[0], memory.data()};
    if (!run_one_block() || std::count(memory.end() - kGuard, memory.end(), 0xff) != kGuard) {
      return kLaunchFailed;
    }
  }
  return kSuccess;
}

}  // extern "C"

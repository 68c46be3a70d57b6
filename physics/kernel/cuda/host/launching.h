// The handler of a GPU: one launch on XLA's stream. It allocates nothing and waits for nothing, so
// XLA may record it in a command buffer.
//
// Python loads the kernels as a library of the driver's, which belongs to no context. The driver
// then takes the context from the stream, so one handle serves every device.
#pragma once

#include <atomic>
#include <string>

#include "operands.h"

namespace evogym::team {

// cuLaunchKernel.
using LaunchKernel = int(void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z,
                         unsigned shared_bytes, void* stream, void** parameters, void** extra);

// As gpu/kernels.py lays it out, and keeps it.
struct LoadedKernels {
  LaunchKernel* launch;
  void *in_shared, *in_scratch;
};

template <typename Launch>
inline std::atomic<const LoadedKernels*> loaded_kernels{nullptr};

template <typename Launch>
ffi::Error launch_on(void* stream, Launch& launch, int64_t worlds) {
  const LoadedKernels* const kernels = loaded_kernels<Launch>;
  if (!kernels) throw BadInput{"the CUDA kernel is not loaded for this precision"};
  const int64_t bytes = launch.layout.end;
  const bool is_in_scratch = launch.scratch.size > 0;
  if ((is_in_scratch ? launch.scratch.size != bytes : bytes > INT32_MAX) ||
      launch.first_step_scratch.size != launch.first_step_layout.end) {
    throw BadInput{"bad size of scratch memory"};
  }
  void* parameters[] = {&launch};  // which the driver copies
  const int code = kernels->launch(is_in_scratch ? kernels->in_scratch : kernels->in_shared, worlds,
                                   1, 1, threads_for(launch.slots), 1, 1, is_in_scratch ? 0 : bytes,
                                   stream, parameters, nullptr);
  if (code == 0) return ffi::Error::Success();
  return ffi::Error::Internal("evogym kernel: the launch failed with CUDA error " +
                              std::to_string(code));
}

template <ffi::DataType kType, typename Launch>
XLA_FFI_Error* handle_on_gpu(XLA_FFI_CallFrame* frame) {
  const auto answer = [](void* stream, int64_t substeps, bool uses_euler, double cell_size,
                         ffi::RemainingArgs arguments, ffi::RemainingRets results) {
    return refusing_bad_input(cell_size, [&] {
      Operands<kType> operands(Call<kType>{arguments, results});
      if (operands.worlds() == 0) return ffi::Error::Success();
      Launch launch{};
      launch.method = {substeps, uses_euler}, launch.cell_size = cell_size;
      operands.describe(launch);
      operands.describe_scratch(results, launch);
      return launch_on(stream, launch, operands.worlds());
    });
  };
  // Never freed: XLA may call it until the process ends.
  static const auto* handler = bind_step<ffi::PlatformStream<void*>>()
                                   .To(answer, {ffi::Traits::kCmdBufferCompatible})
                                   .release();
  return handler->Call(frame);
}

}  // namespace evogym::team

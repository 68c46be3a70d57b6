cmake_minimum_required(VERSION 3.20)
project(evogym_kernel LANGUAGES NONE)

# Without a working compiler the package still installs, and runs on the JAX backend.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(WARNING "No C++ compiler was found: evogym-search will use its slower JAX backend.")
  return()
endif()
enable_language(CXX)
if(MSVC OR NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  message(WARNING "The kernel needs GCC or Clang: evogym-search will use its slower JAX backend.")
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import importlib.util as u; print(u.find_spec('jaxlib').submodule_search_locations[0])"
  OUTPUT_VARIABLE JAXLIB_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# One library for each instruction set, from the same source. In a single library the linker
# could keep the AVX2 copy of an inline function for both, and crash older processors.
function(add_module name source)
  add_library(${name} MODULE ${source})
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_compile_options(${name} PRIVATE -Wall -Wextra -fno-math-errno ${ARGN})
  target_include_directories(${name} PRIVATE .)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  install(TARGETS ${name} LIBRARY DESTINATION evogym_physics/engine)
endfunction()

# The handlers and the exact kernel.
function(add_kernel name)
  add_module(kernel_${name} cpu/handler.cc -ffp-contract=fast ${ARGN})
  target_include_directories(kernel_${name} SYSTEM PRIVATE "${JAXLIB_DIR}/include")
  target_link_libraries(kernel_${name} PRIVATE Threads::Threads)
endfunction()

# The fast kernel. Only its source says what is fused, so that every width gives the same bits.
function(add_lanes name)
  add_module(lanes_${name} cpu/fast/step.cc -ffp-contract=off ${ARGN})
endfunction()

# The CUDA kernel's launcher, and its source run on the CPU. Neither needs a CUDA toolkit. The
# source is installed beside them, for NVRTC.
function(add_team)
  add_module(team cuda/host/handler.cc -O1 -ffp-contract=off -fno-strict-aliasing ${ARGN})
  target_include_directories(team SYSTEM PRIVATE "${JAXLIB_DIR}/include")
  target_link_libraries(team PRIVATE Threads::Threads)
  install(DIRECTORY common cuda DESTINATION evogym_physics/engine/team_source PATTERN host EXCLUDE)
endfunction()

add_kernel(portable)
add_lanes(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_kernel(avx2 -mavx2 -mfma)
  add_lanes(avx2 -mavx2 -mfma)
  add_lanes(avx512 -mavx512f -mavx512dq -mfma)
  add_team(-mfma)
else()
  add_team()
endif()

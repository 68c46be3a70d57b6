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
function(add_kernel name)
  add_library(${name} MODULE cpu/handler.cc)
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_compile_options(${name} PRIVATE -Wall -Wextra -fno-math-errno -ffp-contract=fast ${ARGN})
  target_include_directories(${name} PRIVATE .)
  target_include_directories(${name} SYSTEM PRIVATE "${JAXLIB_DIR}/include")
  target_link_libraries(${name} PRIVATE Threads::Threads)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  install(TARGETS ${name} LIBRARY DESTINATION evogym_physics/engine)
endfunction()

add_kernel(kernel_portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_kernel(kernel_avx2 -mavx2 -mfma)
endif()

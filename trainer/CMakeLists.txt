# Builds alone, against the PyTorch of a Python:
#   cmake -S trainer -B build/trainer -DTORCH_PYTHON=/path/to/python && cmake --build build/trainer
# PyTorch's own CMake package is not used, because for a CUDA build it demands the CUDA toolkit.
cmake_minimum_required(VERSION 3.20)
project(orrery-trainer LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(TORCH_PYTHON python3 CACHE STRING "A Python that has PyTorch 2.10 to 2.14")
execute_process(
  COMMAND ${TORCH_PYTHON} -c "import importlib.util as u, sys; \
print(u.find_spec('torch').submodule_search_locations[0], sys.prefix, sep=';', end='')"
  OUTPUT_VARIABLE folders RESULT_VARIABLE status ERROR_QUIET)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${TORCH_PYTHON} has no PyTorch. Name a Python that has: -DTORCH_PYTHON=PATH")
endif()
list(POP_FRONT folders torch python_prefix)
# pip keeps everything in the package, and conda in the environment.
if(NOT EXISTS ${torch}/include/ATen)
  set(torch ${python_prefix})
endif()

file(GLOB sources CONFIGURE_DEPENDS plan/*.cpp tensors/*.cpp)
add_executable(orrery-trainer ${sources})
# Reading PyTorch's headers takes longer than compiling the trainer, so it is done once. The time
# of a run is spent inside PyTorch, and -O1 is enough.
set_target_properties(orrery-trainer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(orrery-trainer PRIVATE -O1 -Wall -Wextra -Wno-missing-field-initializers)
target_compile_definitions(orrery-trainer PRIVATE FMT_HEADER_ONLY USE_DISTRIBUTED USE_C10D_GLOO)
target_include_directories(orrery-trainer PRIVATE .)
target_include_directories(orrery-trainer SYSTEM PRIVATE
  ${torch}/include ${torch}/include/torch/csrc/api/include ${PROJECT_BINARY_DIR}/include)
foreach(header algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT include/gloo/${header}.h
    CONTENT "#include <tensors/gloo_declarations.hpp>\n")
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(orrery-trainer PRIVATE
  ${torch}/lib/libtorch_cpu.so ${torch}/lib/libc10.so Threads::Threads)
# What PyTorch's libraries need, they find themselves when the program starts.
target_link_options(orrery-trainer PRIVATE LINKER:--allow-shlib-undefined)

if(EXISTS ${torch}/lib/libtorch_cuda.so)
  # It registers its kernels when it is loaded, whether or not the program names any of it.
  target_link_libraries(orrery-trainer PRIVATE
    -Wl,--no-as-needed ${torch}/lib/libtorch_cuda.so ${torch}/lib/libc10_cuda.so)
  # pip's NVIDIA packages and Triton have the headers that NCCL's group needs, except that those of
  # CUDA 13 lack nv/target.
  file(GLOB cuda_folders ${torch}/../nvidia/*/include ${torch}/../triton/backends/nvidia/include
    ${torch}/targets/*/include)
  find_path(NCCL_HEADERS nccl.h HINTS ${cuda_folders} ${torch}/include)
  find_path(CUDA_HEADERS crt/host_config.h HINTS ${cuda_folders} PATHS /usr/local/cuda/include)
  find_path(CCCL_HEADERS nv/target HINTS ${cuda_folders} PATHS /usr/local/cuda/include)
  if(NCCL_HEADERS AND CUDA_HEADERS AND CCCL_HEADERS)
    target_compile_definitions(orrery-trainer PRIVATE USE_C10D_NCCL)
    target_include_directories(orrery-trainer SYSTEM PRIVATE
      ${cuda_folders} ${NCCL_HEADERS} ${CUDA_HEADERS} ${CCCL_HEADERS})
  else()
    message(WARNING "The headers of NCCL or CUDA were not found: the trainer will use one GPU only.")
  endif()
endif()

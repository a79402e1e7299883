cmake_minimum_required(VERSION 3.20)
project(lamina VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Sparse linear solver for clusters of CPUs and GPUs")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs) # before a fetched library sets these its own way
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Fortran.cmake)

add_subdirectory(lib)
add_subdirectory(kernels)
add_subdirectory(app)

include(cmake/Install.cmake)
add_subdirectory(bindings/python)
if(HAS_FORTRAN)
  add_subdirectory(bindings/fortran)
endif()
include(cmake/Package.cmake)

option(LAMINA_TESTS "Build the tests (needs cmocka)" OFF)
if(LAMINA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(LAMINA_TESTS OR LAMINA_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

option(LAMINA_BENCHMARKS "Build the benchmarks whose peers are found" OFF)
if(LAMINA_BENCHMARKS)
  add_subdirectory(tests/bench)
endif()

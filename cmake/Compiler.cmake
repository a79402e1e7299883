# Language levels, warnings, sanitizers and where the build puts things.
option(LAMINA_WERROR "Treat warnings as errors" OFF)
option(LAMINA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LAMINA_FUZZ "Build the libFuzzer targets, with the sanitizers (needs Clang)" OFF)
if(LAMINA_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES Clang OR NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "LAMINA_FUZZ needs Clang; configure a new folder with CC=clang CXX=clang++")
  endif()
  set(LAMINA_SANITIZE ON)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(lamina_options INTERFACE)
target_compile_definitions(lamina_options INTERFACE _GNU_SOURCE)
# No contraction: a sum rounds the same way whichever compiler and processor built it.
target_compile_options(lamina_options INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wconversion;-Wshadow;-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<AND:$<BOOL:${LAMINA_WERROR}>,$<COMPILE_LANGUAGE:C,CXX>>:-Werror>")
if(CMAKE_C_COMPILER_ID MATCHES Clang) # C's enumerators are plain integers, and serve as constants here
  target_compile_options(lamina_options INTERFACE $<$<COMPILE_LANGUAGE:C>:-Wno-enum-float-conversion>)
endif()
if(APPLE)
  target_compile_options(lamina_options INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:SHELL:-include \"${PROJECT_SOURCE_DIR}/lib/base/platform.h\">")
endif()

if(LAMINA_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(lamina_options INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers}>")
  target_link_options(lamina_options INTERFACE ${sanitizers})
endif()

# The module that reads MATLAB's files. It is one because matio loads HDF5.
option(LAMINA_MATIO "Build the module for MATLAB's files if matio is found" ON)
if(NOT LAMINA_MATIO)
  return()
endif()

find_path(MATIO_INCLUDE_DIR matio.h)
find_library(MATIO_LIBRARY matio)
if(NOT (MATIO_INCLUDE_DIR AND MATIO_LIBRARY))
  message(STATUS "No matio: building without the reader of MATLAB's files")
  return()
endif()

add_library(lamina_matio MODULE module.c)
target_include_directories(lamina_matio PRIVATE ../../..)
target_include_directories(lamina_matio SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
target_link_libraries(lamina_matio PRIVATE lamina_options ${MATIO_LIBRARY})
add_dependencies(lamina lamina_matio)

# lamina_core holds everything, for the tests; the shared library exports only the public header's functions.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
file(GLOB module_sources direct/*/*.c graph/scotch/*.c io/matlab/matio/*.c)
file(GLOB message_sources base/status.c base/text.c)
list(REMOVE_ITEM sources ${module_sources} ${message_sources})

# Some modules write messages too.
add_library(lamina_messages STATIC ${message_sources})
target_include_directories(lamina_messages PRIVATE . include)
target_link_libraries(lamina_messages PRIVATE lamina_options m)

add_library(lamina_core OBJECT ${sources})
target_include_directories(lamina_core PUBLIC . include ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(lamina_core PUBLIC
  lamina_options lamina_messages MPI::MPI_C OpenMP::OpenMP_C
  lamina::amd lamina::archive lamina::z lamina::fast_float lamina::jansson m ${CMAKE_DL_LIBS})

add_library(lamina SHARED)
add_library(lamina::lamina ALIAS lamina)
# An installation's users get MPI from laminaConfig.cmake, in a language that their project has.
target_include_directories(lamina PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(lamina PRIVATE lamina_core PUBLIC $<BUILD_INTERFACE:MPI::MPI_C>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT APPLE)
  target_link_options(lamina PRIVATE LINKER:--version-script=${exports})
endif()
set_target_properties(lamina PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

add_subdirectory(direct/petsc)
add_subdirectory(direct/mumps) # which may lie in that PETSc's prefix
add_subdirectory(direct/cudss)
add_subdirectory(graph/scotch)
add_subdirectory(io/matlab/matio)

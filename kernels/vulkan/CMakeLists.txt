# The Vulkan module and, on macOS, the Metal one: the same sources with the single-precision shaders alone.
option(LAMINA_VULKAN "Build the Vulkan back end if Vulkan, glslc and spirv-opt are found" ON)
if(NOT LAMINA_VULKAN)
  return()
endif()

set(LAMINA_SHADERS_FROM "" CACHE PATH "kernels/vulkan of another build, whose shaders are then taken as they are")
find_package(Vulkan 1.2 QUIET)
find_program(SPIRV_OPT spirv-opt HINTS $ENV{VULKAN_SDK}/bin)
if(NOT Vulkan_FOUND OR NOT ((Vulkan_GLSLC_EXECUTABLE AND SPIRV_OPT) OR LAMINA_SHADERS_FROM))
  message(STATUS "No Vulkan 1.2 with glslc and spirv-opt: building without the Vulkan back end")
  return()
endif()

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH kernels)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels}/portable/kernel_table.h)
file(READ ${kernels}/portable/kernel_table.h table)
string(REGEX MATCHALL "X\\(KERNEL_[A-Z0-9_]+, [a-z0-9_]+" names "${table}")
list(TRANSFORM names REPLACE ".* " "")
file(GLOB shader_sources CONFIGURE_DEPENDS shaders/*.glsl ${kernels}/portable/*.h)

foreach(real double float)
  add_library(lamina_shaders_${real} OBJECT)
  target_link_libraries(lamina_shaders_${real} PRIVATE lamina_kernels)
  foreach(name ${names})
    if(LAMINA_SHADERS_FROM)
      target_sources(lamina_shaders_${real} PRIVATE ${LAMINA_SHADERS_FROM}/${real}_${name}.c)
      continue()
    endif()
    add_custom_command(OUTPUT ${real}_${name}.c BYPRODUCTS ${real}_${name}.comp ${real}_${name}.spv VERBATIM
      DEPENDS ${shader_sources} interface.h compile.cmake translate.cmake
      COMMENT "Building shader ${real}_${name}.spv"
      COMMAND ${CMAKE_COMMAND} -DCC=${CMAKE_C_COMPILER} -DGLSLC=${Vulkan_GLSLC_EXECUTABLE} -DKERNEL=${name}
        -DSPIRV_OPT=${SPIRV_OPT} -DREAL=${real} -P ${CMAKE_CURRENT_SOURCE_DIR}/compile.cmake)
    target_sources(lamina_shaders_${real} PRIVATE ${real}_${name}.c)
    set_property(TARGET lamina_shaders_${real} APPEND
      PROPERTY SPIRV_FILES ${CMAKE_CURRENT_BINARY_DIR}/${real}_${name}.spv)
  endforeach()
endforeach()

function(lamina_vulkan_module name for_metal)
  add_library(lamina_${name} MODULE adapter.c backend.c copy.c event.c launch.c memory.c start.c stream.c)
  target_compile_definitions(lamina_${name} PRIVATE FOR_METAL=${for_metal})
  target_include_directories(lamina_${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(lamina_${name} PRIVATE lamina_kernels Vulkan::Vulkan ${ARGN})
endfunction()

lamina_vulkan_module(vulkan 0 lamina_shaders_double lamina_shaders_float)
add_dependencies(lamina lamina_vulkan)

lamina_vulkan_module(metal 1 lamina_shaders_float)
if(APPLE)
  add_dependencies(lamina lamina_metal)
else()
  # Only the tests build it, and out of the library's sight.
  set_target_properties(lamina_metal PROPERTIES
    EXCLUDE_FROM_ALL ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/metal-module)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c commands/*.c session/*.c page/*.c terminal/*.c common/*.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(lamina_commands OBJECT ${sources})
target_include_directories(lamina_commands PUBLIC .)
target_link_libraries(lamina_commands PUBLIC lamina lamina_options lamina::jansson m)

add_executable(lamina_program main.c)
target_link_libraries(lamina_program PRIVATE lamina_commands)
set_target_properties(lamina_program PROPERTIES OUTPUT_NAME lamina)

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_subdirectory(manual)
endif()

# End-to-end tests of the program, checked by SciPy.
add_executable(cli_forecast test_forecast.c ${PROJECT_SOURCE_DIR}/app/terminal/forecast.c)
target_include_directories(cli_forecast PRIVATE ${PROJECT_SOURCE_DIR}/app)
target_link_libraries(cli_forecast PRIVATE test_support)
set_target_properties(cli_forecast PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
lamina_add_test(cli_forecast $<TARGET_FILE:cli_forecast>)

# For test_html.py.
file(GLOB page_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/app/page/*.c)
add_library(page_parts OBJECT ${page_sources}
  ${PROJECT_SOURCE_DIR}/app/common/format.c ${PROJECT_SOURCE_DIR}/app/common/pattern.c)
target_include_directories(page_parts PUBLIC ${PROJECT_SOURCE_DIR}/app)
target_link_libraries(page_parts PUBLIC test_support lamina::jansson m)
set_target_properties(page_parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # they are linted as the program's
add_executable(render_page render_page.c)
target_link_libraries(render_page PRIVATE page_parts)
set_target_properties(render_page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The first python3 on the path is often not the one that the system's SciPy belongs to.
if(NOT LAMINA_SCIPY_PYTHON)
  cmake_path(CONVERT "$ENV{PATH}" TO_CMAKE_PATH_LIST folders)
  foreach(folder ${folders} /usr/bin)
    execute_process(COMMAND ${folder}/python3 -c "import scipy.io" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed EQUAL 0)
      set(LAMINA_SCIPY_PYTHON ${folder}/python3 CACHE FILEPATH "A Python that has SciPy, for the tests" FORCE)
      break()
    endif()
  endforeach()
endif()
if(NOT LAMINA_SCIPY_PYTHON)
  message(WARNING "No python3 has SciPy, so the command-line tests will be skipped; install python3-scipy")
endif()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE "^.*/test_(.*)\\.py$" "cli_\\1" name ${script})
  if(LAMINA_SCIPY_PYTHON)
    lamina_add_test(${name} ${CMAKE_COMMAND} -E env PROGRAM=$<TARGET_FILE:lamina_program>
      MPIEXEC=${MPIEXEC_EXECUTABLE} ${LAMINA_SCIPY_PYTHON} -B ${script} -v)
  else()
    lamina_add_test(${name} sh -c "echo no python3 has SciPy && exit 77")
  endif()
endforeach()

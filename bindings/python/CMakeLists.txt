# The Python package. It calls the library through ctypes, so it needs no Python to build, and serves every version.
add_library(lamina_python MODULE process.c)
target_link_libraries(lamina_python PRIVATE lamina_options lamina)
set_target_properties(lamina_python PROPERTIES INSTALL_RPATH ${origin} INSTALL_RPATH_USE_LINK_PATH ON)

# With PYTHONPATH=BUILD/python it runs from the build folder.
set(package ${PROJECT_BINARY_DIR}/python/lamina)
file(GLOB files CONFIGURE_DEPENDS lamina/*.py lamina/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file ${files})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/lib SYMBOLIC)

# The component `python` is the whole package, with its own copy of the library and the modules.
if(SKBUILD) # a wheel has no links, and would hold the library twice
  set_property(TARGET lamina PROPERTY VERSION)
endif()
set(carried lamina_python lamina ${modules})
list(REMOVE_ITEM carried lamina_pc)
install(TARGETS ${carried} LIBRARY DESTINATION lamina/lib COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
install(FILES ${files} DESTINATION lamina COMPONENT python EXCLUDE_FROM_ALL)

# The Python package, from the build folder. tests/install/test_packages.py installs it with pip.
if(LAMINA_SANITIZE) # Python itself would need the sanitizers' runtime; mpi/test_plain_api.c covers the C behind it
  return()
endif()
set(path PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_BINARY_DIR}/python)
foreach(name solver process ranks gpu)
  lamina_add_script(python_${name} test_${name}.py ${path})
endforeach()
lamina_add_script(python_mock_gpu test_gpu.py ${path} ON_MOCK=1 LAMINA_MODULE_PATH=${mock_folder} CUDA_VISIBLE_DEVICES=0)

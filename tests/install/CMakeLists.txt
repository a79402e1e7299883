# The installation and the packages, and the man page and the completion in them.
lamina_add_script(install_manual test_manual.py)
if(NOT LAMINA_SANITIZE) # it makes a build of its own, which would be the same once more
  lamina_add_script(install_packages test_packages.py
    CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} MPICC=${MPI_C_COMPILER} MPIFC=${MPI_Fortran_COMPILER})
  set_tests_properties(install_packages PROPERTIES TIMEOUT 900)
endif()

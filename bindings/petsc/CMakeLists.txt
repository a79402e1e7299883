# The plug-in for PETSc programs. PETSc unloads it at its end, which OpenMP's threads would not survive.
add_library(lamina_pc MODULE pc.c goal.c hints.c known.c product.c rows.c settings.c system.c view.c)
target_link_libraries(lamina_pc PRIVATE lamina_options lamina PkgConfig::PETSC m)
target_link_options(lamina_pc PRIVATE LINKER:-z,nodelete)

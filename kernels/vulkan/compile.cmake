# cmake -DCC=... -DGLSLC=... -DKERNEL=name -DREAL=double|float -P compile.cmake
# Makes one shader in the current folder: REAL_KERNEL.comp, to which glslc's messages refer, .spv, and .c to embed it.
cmake_minimum_required(VERSION 3.20)
include(${CMAKE_CURRENT_LIST_DIR}/translate.cmake)

set(name ${REAL}_${KERNEL})
set(source ${CMAKE_CURRENT_LIST_DIR}/shaders/main.glsl)
string(TOUPPER ${KERNEL} words)
string(REPLACE "_" ";" words ${words})
list(TRANSFORM words PREPEND -DENTRY_HAS_)
execute_process(OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${CC} -E -P -undef -nostdinc -x c -I${CMAKE_CURRENT_LIST_DIR}/.. -Dreal=${REAL} -DREAL_IS_${REAL}
    -DENTRY=${KERNEL} ${words} ${source})
translate(${KERNEL} ${REAL})
file(WRITE ${name}.comp "#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require
#define UNROLLED [[unroll]]
#define NOT_UNROLLED [[dont_unroll]]
${text}")
# -O inlines every copy of a slice's loop before it drops the dead ones, which takes minutes or crashes glslc 2023.2.
if(NOT KERNEL MATCHES "^spmv(_coded|_narrow|_plain|_blocks.*)?$")
  set(optimise -O)
endif()
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${GLSLC} --target-env=vulkan1.1 ${optimise} -Werror ${name}.comp -o ${name}.spv)

file(READ ${name}.spv words HEX)
string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${words}")
file(WRITE ${name}.c "#include \"vulkan/shader.h\"
static const uint32_t words[] = {${words}};
const Shader shader_${name} = {words, sizeof words};
")

# cmake -DCC=... -DGLSLC=... -DSPIRV_OPT=... -DKERNEL=name -DREAL=double|float -P compile.cmake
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
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${GLSLC} --target-env=vulkan1.1 -Werror ${name}.comp -o ${name}.spv)

# The SpMV's arrays reach registers only if its helpers' constants are folded before their loops are unrolled. -O alone
# does not see to that, nor does a driver, and glslc 2023.2's own -O crashes on it.
set(inline --eliminate-dead-branches --merge-return --inline-entry-points-exhaustive --eliminate-dead-functions
  --eliminate-local-single-store --eliminate-dead-branches --private-to-local)
set(registers --scalar-replacement=0 --eliminate-local-single-block --eliminate-local-single-store --ssa-rewrite)
set(fold --ccp --simplify-instructions --eliminate-dead-branches --eliminate-dead-code-aggressive --merge-blocks)
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${SPIRV_OPT} --target-env=vulkan1.1 ${inline} ${registers} ${fold} --ccp --loop-unroll ${fold} -O
    ${name}.spv -o ${name}.spv)

file(READ ${name}.spv words HEX)
string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${words}")
file(WRITE ${name}.c "#include \"vulkan/shader.h\"
static const uint32_t words[] = {${words}};
const Shader shader_${name} = {words, sizeof words};
")

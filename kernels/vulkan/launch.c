#include "vulkan/launch.h"

#include "vulkan/interface.h"
#include "vulkan/memory.h"
#include "vulkan/shader.h"
#include "vulkan/stream.h"

#define DECLARE_SHADERS(enumerator, function, label)                                                                   \
    extern const Shader shader_double_##function, shader_float_##function;
KERNEL_TABLE(DECLARE_SHADERS)

#if FOR_METAL
#define LIST_SHADERS(enumerator, function, label) {NULL, &shader_float_##function},
#else
#define LIST_SHADERS(enumerator, function, label) {&shader_double_##function, &shader_float_##function},
#endif
static const Shader *const shaders[KERNEL_COUNT][2] = {KERNEL_TABLE(LIST_SHADERS)};

static BackendResult compile(BackendContext *context, const Launch *launch, VkPipeline *pipeline) {
    const Adapter *adapter = context->adapter;
    if (!launch->single && !adapter->properties.has_double)
        return context_fail(context, "the device has no double precision");
    const Shader *shader = shaders[launch->kernel][launch->single];
    const VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = shader->bytes, .pCode = shader->words};
    VkShaderModule module = VK_NULL_HANDLE;
    TRY_VULKAN(context, vkCreateShaderModule(context->device, &code, NULL, &module));
    const uint32_t values[CONSTANT_COUNT] = {[CONSTANT_GROUP_SIZE] = (uint32_t)launch->dispatch.group_size,
                                             [CONSTANT_SUBGROUP] = adapter->subgroup,
                                             [CONSTANT_SOFTWARE] = adapter->properties.software,
                                             [CONSTANT_PATCH_BYTES] = (uint32_t)adapter->properties.patch_bytes};
    VkSpecializationMapEntry entries[CONSTANT_COUNT];
    for (uint32_t i = 0; i < CONSTANT_COUNT; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * (uint32_t)sizeof(uint32_t), sizeof(uint32_t)};
    const VkSpecializationInfo constants = {CONSTANT_COUNT, entries, sizeof values, values};
    /* The shuffles would read idle threads otherwise. */
    const VkPipelineShaderStageCreateFlags flags =
        adapter->full_subgroup > 0 && values[CONSTANT_GROUP_SIZE] % adapter->full_subgroup == 0
            ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT
            : 0;
    const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                        .flags = flags,
                                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                        .module = module,
                                                        .pName = "main",
                                                        .pSpecializationInfo = &constants},
                                              .layout = context->layout};
    const VkResult result = vkCreateComputePipelines(context->device, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
    vkDestroyShaderModule(context->device, module, NULL);
    return context_check(context, result);
}

/* The binding reaches from just before the operand as far as the buffer and the device allow. */
static BackendResult bind_operand(BackendContext *context, Buffer operand, VkDescriptorBufferInfo *binding,
                                  uint32_t *skip) {
    const VkPhysicalDeviceLimits *limits = &context->adapter->limits;
    const Memory *memory = operand.handle;
    if (memory != NULL && memory->rest != NULL)
        return context_fail(context, "a kernel cannot read pinned memory that is larger than the largest buffer");
    /* An operand at a buffer's very end is empty, which a binding may not be. */
    if (memory == NULL || memory->lead + operand.offset >= memory->bytes) {
        *binding = (VkDescriptorBufferInfo){context->fault->buffer, 0, VK_WHOLE_SIZE};
        return BACKEND_OK;
    }
    const VkDeviceSize offset = (VkDeviceSize)(memory->lead + operand.offset);
    *skip = (uint32_t)(offset % limits->minStorageBufferOffsetAlignment);
    const VkDeviceSize left = (VkDeviceSize)memory->bytes - offset + *skip;
    *binding = (VkDescriptorBufferInfo){memory->buffer, offset - *skip,
                                        left < limits->maxStorageBufferRange ? left : limits->maxStorageBufferRange};
    return BACKEND_OK;
}

BackendResult launch_kernel(BackendContext *context, BackendStream *stream, const Launch *launch) {
    VkPipeline *pipeline =
        &context->pipelines[launch->kernel][launch->single][launch->dispatch.group_size / SLICE_LANES - 1];
    if (*pipeline == VK_NULL_HANDLE)
        TRY(compile(context, launch, pipeline));
    PushConstants pushed = {.parameters = launch->parameters, .groups = launch->dispatch.work_groups};
    VkDescriptorBufferInfo bindings[BINDING_COUNT];
    VkWriteDescriptorSet writes[BINDING_COUNT];
    for (uint32_t slot = 0; slot < BINDING_COUNT; slot++) {
        const Buffer operand = slot == BINDING_FAULT ? (Buffer){.handle = context->fault} : launch->buffers[slot];
        TRY(bind_operand(context, operand, &bindings[slot], &pushed.skip[slot]));
        writes[slot] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                              .dstBinding = slot,
                                              .descriptorCount = 1,
                                              .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                              .pBufferInfo = &bindings[slot]};
    }
    VkCommandBuffer commands = VK_NULL_HANDLE;
    TRY(stream_begin_command(context, stream, ENGINE_COMPUTE, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, &commands));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, *pipeline);
    context->push_descriptors(commands, VK_PIPELINE_BIND_POINT_COMPUTE, context->layout, 0, BINDING_COUNT, writes);
    vkCmdPushConstants(commands, context->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pushed, &pushed);
    const uint32_t groups = (uint32_t)pushed.groups;
    const uint32_t rows = (groups - 1) / context->adapter->limits.maxComputeWorkGroupCount[0] + 1;
    vkCmdDispatch(commands, (groups - 1) / rows + 1, rows, 1);
    return stream_end_command(context, stream);
}

/* Pins every struct's layout: the build fails if a field moves, changes size or leaves padding. */
#include "kestrelfft.h"
#include "kestrelfft_cuda.h"

#define REQUIRE(name, condition) typedef char name[(condition) ? 1 : -1]
#define FIELD(type, field, start, end) \
    REQUIRE(type##_##field##_moved, offsetof(type, field) == (start) && sizeof(((type *)0)->field) == (end) - (start))
#define SIZE(type, bytes) REQUIRE(type##_resized, sizeof(type) == (bytes))

REQUIRE(kfft_needs_64_bit_pointers, sizeof(void *) == 8);

FIELD(kfft_device_desc, struct_size, 0, 4);
FIELD(kfft_device_desc, flags, 4, 8);
FIELD(kfft_device_desc, select, 8, 12);
FIELD(kfft_device_desc, index, 12, 16);
FIELD(kfft_device_desc, uuid, 16, 32);
FIELD(kfft_device_desc, max_shared_bytes, 32, 36);
FIELD(kfft_device_desc, max_threads, 36, 40);
FIELD(kfft_device_desc, max_groups, 40, 44);
FIELD(kfft_device_desc, cache_entries, 44, 48);
FIELD(kfft_device_desc, log, 48, 56);
FIELD(kfft_device_desc, log_user, 56, 64);
FIELD(kfft_device_desc, log_level, 64, 68);
FIELD(kfft_device_desc, reserved, 68, 72);
FIELD(kfft_device_desc, interrupt, 72, 80);
FIELD(kfft_device_desc, interrupt_user, 80, 88);
SIZE(kfft_device_desc, 88);

FIELD(kfft_device_info, struct_size, 0, 4);
FIELD(kfft_device_info, index, 4, 8);
FIELD(kfft_device_info, device_type, 8, 12);
FIELD(kfft_device_info, features, 12, 16);
FIELD(kfft_device_info, uuid, 16, 32);
FIELD(kfft_device_info, memory_bytes, 32, 40);
FIELD(kfft_device_info, vendor_id, 40, 44);
FIELD(kfft_device_info, max_shared_bytes, 44, 48);
FIELD(kfft_device_info, max_threads, 48, 52);
FIELD(kfft_device_info, subgroup_size, 52, 56);
FIELD(kfft_device_info, processors, 56, 60);
FIELD(kfft_device_info, hardware_queues, 60, 64);
FIELD(kfft_device_info, name, 64, 320);
FIELD(kfft_device_info, driver, 320, 576);
FIELD(kfft_device_info, rejection, 576, 832);
FIELD(kfft_device_info, host_import_alignment, 832, 840);
FIELD(kfft_device_info, max_buffer_bytes, 840, 848);
SIZE(kfft_device_info, 848);

FIELD(kfft_pool_desc, struct_size, 0, 4);
FIELD(kfft_pool_desc, memory, 4, 8);
FIELD(kfft_pool_desc, max_bytes, 8, 16);
FIELD(kfft_pool_desc, retain_bytes, 16, 24);
FIELD(kfft_pool_desc, flags, 24, 28);
FIELD(kfft_pool_desc, reserved, 28, 32);
SIZE(kfft_pool_desc, 32);

FIELD(kfft_pool_stats, struct_size, 0, 4);
FIELD(kfft_pool_stats, slabs, 4, 8);
FIELD(kfft_pool_stats, used_bytes, 8, 16);
FIELD(kfft_pool_stats, pending_bytes, 16, 24);
FIELD(kfft_pool_stats, reserved_bytes, 24, 32);
FIELD(kfft_pool_stats, peak_used_bytes, 32, 40);
FIELD(kfft_pool_stats, peak_pending_bytes, 40, 48);
FIELD(kfft_pool_stats, peak_reserved_bytes, 48, 56);
FIELD(kfft_pool_stats, largest_free_bytes, 56, 64);
FIELD(kfft_pool_stats, fresh_count, 64, 72);
FIELD(kfft_pool_stats, reused_count, 72, 80);
SIZE(kfft_pool_stats, 80);

FIELD(kfft_buffer_info, struct_size, 0, 4);
FIELD(kfft_buffer_info, memory, 4, 8);
FIELD(kfft_buffer_info, bytes, 8, 16);
FIELD(kfft_buffer_info, capacity, 16, 24);
FIELD(kfft_buffer_info, reused, 24, 28);
FIELD(kfft_buffer_info, initialized, 28, 32);
SIZE(kfft_buffer_info, 32);

FIELD(kfft_queue_desc, struct_size, 0, 4);
FIELD(kfft_queue_desc, flags, 4, 8);
FIELD(kfft_queue_desc, max_commands, 8, 16);
FIELD(kfft_queue_desc, max_bytes, 16, 24);
SIZE(kfft_queue_desc, 24);

FIELD(kfft_queue_load, struct_size, 0, 4);
FIELD(kfft_queue_load, flags, 4, 8);
FIELD(kfft_queue_load, commands, 8, 16);
FIELD(kfft_queue_load, bytes, 16, 24);
FIELD(kfft_queue_load, max_commands, 24, 32);
FIELD(kfft_queue_load, max_bytes, 32, 40);
FIELD(kfft_queue_load, staged_bytes, 40, 48);
SIZE(kfft_queue_load, 48);

FIELD(kfft_plan_desc, struct_size, 0, 4);
FIELD(kfft_plan_desc, kind, 4, 8);
FIELD(kfft_plan_desc, precision, 8, 12);
FIELD(kfft_plan_desc, norm, 12, 16);
FIELD(kfft_plan_desc, rank, 16, 20);
FIELD(kfft_plan_desc, axes, 20, 24);
FIELD(kfft_plan_desc, shape, 24, 88);
FIELD(kfft_plan_desc, signal_strides, 88, 152);
FIELD(kfft_plan_desc, spectrum_strides, 152, 216);
FIELD(kfft_plan_desc, r2r, 216, 248);
FIELD(kfft_plan_desc, flags, 248, 252);
FIELD(kfft_plan_desc, prepare, 252, 256);
FIELD(kfft_plan_desc, signal_extent, 256, 320);
FIELD(kfft_plan_desc, signal_origin, 320, 384);
FIELD(kfft_plan_desc, signal_shift, 384, 416);
FIELD(kfft_plan_desc, spectrum_extent, 416, 480);
FIELD(kfft_plan_desc, spectrum_origin, 480, 544);
FIELD(kfft_plan_desc, spectrum_shift, 544, 576);
FIELD(kfft_plan_desc, output_extent, 576, 640);
FIELD(kfft_plan_desc, output_origin, 640, 704);
FIELD(kfft_plan_desc, output_strides, 704, 768);
FIELD(kfft_plan_desc, filter_strides, 768, 832);
FIELD(kfft_plan_desc, window_strides, 832, 896);
FIELD(kfft_plan_desc, signal_format, 896, 900);
FIELD(kfft_plan_desc, spectrum_format, 900, 904);
FIELD(kfft_plan_desc, output_format, 904, 908);
FIELD(kfft_plan_desc, filter_format, 908, 912);
FIELD(kfft_plan_desc, window_format, 912, 916);
FIELD(kfft_plan_desc, operation, 916, 920);
FIELD(kfft_plan_desc, signal_imag_offset, 920, 928);
FIELD(kfft_plan_desc, spectrum_imag_offset, 928, 936);
FIELD(kfft_plan_desc, output_imag_offset, 936, 944);
FIELD(kfft_plan_desc, filter_imag_offset, 944, 952);
FIELD(kfft_plan_desc, window_imag_offset, 952, 960);
FIELD(kfft_plan_desc, load, 960, 968);
FIELD(kfft_plan_desc, middle, 968, 976);
FIELD(kfft_plan_desc, store, 976, 984);
FIELD(kfft_plan_desc, scalars, 984, 992);
FIELD(kfft_plan_desc, arrays, 992, 1000);
FIELD(kfft_plan_desc, input_frames, 1000, 1008);
FIELD(kfft_plan_desc, output_frames, 1008, 1016);
FIELD(kfft_plan_desc, array_count, 1016, 1020);
FIELD(kfft_plan_desc, input_frames_count, 1020, 1024);
FIELD(kfft_plan_desc, output_frames_count, 1024, 1028);
FIELD(kfft_plan_desc, global_halved_axes, 1028, 1032);
FIELD(kfft_plan_desc, global_shape, 1032, 1096);
SIZE(kfft_plan_desc, 1096);

FIELD(kfft_array_desc, name, 0, 8);
FIELD(kfft_array_desc, format, 8, 12);
FIELD(kfft_array_desc, broadcast, 12, 16);
FIELD(kfft_array_desc, frames_count, 16, 20);
FIELD(kfft_array_desc, reserved, 20, 24);
FIELD(kfft_array_desc, imag_offset, 24, 32);
FIELD(kfft_array_desc, strides, 32, 96);
FIELD(kfft_array_desc, frames, 96, 104);
SIZE(kfft_array_desc, 104);

FIELD(kfft_frames, axis, 0, 4);
FIELD(kfft_frames, frame_axis, 4, 8);
FIELD(kfft_frames, length, 8, 16);
FIELD(kfft_frames, hop, 16, 24);
FIELD(kfft_frames, start, 24, 32);
FIELD(kfft_frames, edge, 32, 36);
FIELD(kfft_frames, reserved, 36, 40);
SIZE(kfft_frames, 40);

FIELD(kfft_plan_info, struct_size, 0, 4);
FIELD(kfft_plan_info, passes, 4, 8);
FIELD(kfft_plan_info, input_bytes, 8, 16);
FIELD(kfft_plan_info, output_bytes, 16, 24);
FIELD(kfft_plan_info, filter_bytes, 24, 32);
FIELD(kfft_plan_info, window_bytes, 32, 40);
FIELD(kfft_plan_info, scratch_bytes, 40, 48);
FIELD(kfft_plan_info, in_place_scratch_bytes, 48, 56);
FIELD(kfft_plan_info, input_format, 56, 60);
FIELD(kfft_plan_info, output_format, 60, 64);
FIELD(kfft_plan_info, filter_format, 64, 68);
FIELD(kfft_plan_info, window_format, 68, 72);
FIELD(kfft_plan_info, array_count, 72, 76);
FIELD(kfft_plan_info, scalar_count, 76, 80);
FIELD(kfft_plan_info, estimated_nanoseconds, 80, 88);
SIZE(kfft_plan_info, 88);

FIELD(kfft_array_info, struct_size, 0, 4);
FIELD(kfft_array_info, format, 4, 8);
FIELD(kfft_array_info, bytes, 8, 16);
FIELD(kfft_array_info, access, 16, 20);
FIELD(kfft_array_info, reserved, 20, 24);
SIZE(kfft_array_info, 24);

FIELD(kfft_exec_desc, struct_size, 0, 4);
FIELD(kfft_exec_desc, flags, 4, 8);
FIELD(kfft_exec_desc, filter, 8, 16);
FIELD(kfft_exec_desc, window, 16, 24);
FIELD(kfft_exec_desc, scratch_pool, 24, 32);
FIELD(kfft_exec_desc, input_offset, 32, 40);
FIELD(kfft_exec_desc, output_offset, 40, 48);
FIELD(kfft_exec_desc, filter_offset, 48, 56);
FIELD(kfft_exec_desc, window_offset, 56, 64);
FIELD(kfft_exec_desc, batch, 64, 72);
FIELD(kfft_exec_desc, scratch, 72, 80);
FIELD(kfft_exec_desc, arrays, 80, 88);
FIELD(kfft_exec_desc, array_offsets, 88, 96);
FIELD(kfft_exec_desc, scalars, 96, 104);
FIELD(kfft_exec_desc, origin, 104, 112);
FIELD(kfft_exec_desc, array_count, 112, 116);
FIELD(kfft_exec_desc, scalar_count, 116, 120);
SIZE(kfft_exec_desc, 120);

FIELD(kfft_shared_buffer, struct_size, 0, 4);
FIELD(kfft_shared_buffer, fd, 4, 8);
FIELD(kfft_shared_buffer, bytes, 8, 16);
FIELD(kfft_shared_buffer, allocation_bytes, 16, 24);
FIELD(kfft_shared_buffer, memory_type, 24, 28);
FIELD(kfft_shared_buffer, flags, 28, 32);
FIELD(kfft_shared_buffer, device_uuid, 32, 48);
FIELD(kfft_shared_buffer, driver_uuid, 48, 64);
FIELD(kfft_shared_buffer, handle, 64, 72);
SIZE(kfft_shared_buffer, 72);

FIELD(kfft_kernel_constant, id, 0, 4);
FIELD(kfft_kernel_constant, bytes, 4, 8);
FIELD(kfft_kernel_constant, value, 8, 16);
SIZE(kfft_kernel_constant, 16);

FIELD(kfft_kernel_desc, struct_size, 0, 4);
FIELD(kfft_kernel_desc, constant_count, 4, 8);
FIELD(kfft_kernel_desc, constants, 8, 16);
FIELD(kfft_kernel_desc, code, 16, 24);
FIELD(kfft_kernel_desc, code_bytes, 24, 32);
FIELD(kfft_kernel_desc, entry_point, 32, 40);
SIZE(kfft_kernel_desc, 40);

FIELD(kfft_kernel_info, struct_size, 0, 4);
FIELD(kfft_kernel_info, group_size, 4, 16);
FIELD(kfft_kernel_info, push_bytes, 16, 20);
FIELD(kfft_kernel_info, bindings, 20, 24);
SIZE(kfft_kernel_info, 24);

FIELD(kfft_kernel_buffer, buffer, 0, 8);
FIELD(kfft_kernel_buffer, access, 8, 12);
FIELD(kfft_kernel_buffer, pass, 12, 16);
FIELD(kfft_kernel_buffer, set, 16, 20);
FIELD(kfft_kernel_buffer, binding, 20, 24);
FIELD(kfft_kernel_buffer, push_offset, 24, 28);
FIELD(kfft_kernel_buffer, reserved, 28, 32);
SIZE(kfft_kernel_buffer, 32);

FIELD(kfft_dispatch_desc, struct_size, 0, 4);
FIELD(kfft_dispatch_desc, buffer_count, 4, 8);
FIELD(kfft_dispatch_desc, buffers, 8, 16);
FIELD(kfft_dispatch_desc, push, 16, 24);
FIELD(kfft_dispatch_desc, push_bytes, 24, 32);
SIZE(kfft_dispatch_desc, 32);

FIELD(kfft_host_exec_desc, struct_size, 0, 4);
FIELD(kfft_host_exec_desc, flags, 4, 8);
FIELD(kfft_host_exec_desc, max_device_bytes, 8, 16);
FIELD(kfft_host_exec_desc, pool, 16, 24);
FIELD(kfft_host_exec_desc, progress, 24, 32);
FIELD(kfft_host_exec_desc, progress_user, 32, 40);
FIELD(kfft_host_exec_desc, filter, 40, 48);
FIELD(kfft_host_exec_desc, window, 48, 56);
FIELD(kfft_host_exec_desc, input_bytes, 56, 64);
FIELD(kfft_host_exec_desc, output_bytes, 64, 72);
FIELD(kfft_host_exec_desc, filter_bytes, 72, 80);
FIELD(kfft_host_exec_desc, window_bytes, 80, 88);
FIELD(kfft_host_exec_desc, arrays, 88, 96);
FIELD(kfft_host_exec_desc, array_bytes, 96, 104);
FIELD(kfft_host_exec_desc, scalars, 104, 112);
FIELD(kfft_host_exec_desc, origin, 112, 120);
FIELD(kfft_host_exec_desc, array_count, 120, 124);
FIELD(kfft_host_exec_desc, scalar_count, 124, 128);
SIZE(kfft_host_exec_desc, 128);

FIELD(kfft_host_info, struct_size, 0, 4);
FIELD(kfft_host_info, crossings, 4, 8);
FIELD(kfft_host_info, device_bytes, 8, 16);
FIELD(kfft_host_info, least_device_bytes, 16, 24);
FIELD(kfft_host_info, host_bytes, 24, 32);
SIZE(kfft_host_info, 32);

FIELD(kfft_cuda_exec_desc, struct_size, 0, 4);
FIELD(kfft_cuda_exec_desc, flags, 4, 8);
FIELD(kfft_cuda_exec_desc, filter, 8, 16);
FIELD(kfft_cuda_exec_desc, window, 16, 24);
FIELD(kfft_cuda_exec_desc, scratch, 24, 32);
FIELD(kfft_cuda_exec_desc, scratch_bytes, 32, 40);
FIELD(kfft_cuda_exec_desc, batch, 40, 48);
FIELD(kfft_cuda_exec_desc, input_bytes, 48, 56);
FIELD(kfft_cuda_exec_desc, output_bytes, 56, 64);
FIELD(kfft_cuda_exec_desc, filter_bytes, 64, 72);
FIELD(kfft_cuda_exec_desc, window_bytes, 72, 80);
FIELD(kfft_cuda_exec_desc, arrays, 80, 88);
FIELD(kfft_cuda_exec_desc, array_bytes, 88, 96);
FIELD(kfft_cuda_exec_desc, scalars, 96, 104);
FIELD(kfft_cuda_exec_desc, origin, 104, 112);
FIELD(kfft_cuda_exec_desc, array_count, 112, 116);
FIELD(kfft_cuda_exec_desc, scalar_count, 116, 120);
SIZE(kfft_cuda_exec_desc, 120);

/* The library builds without Vulkan's headers, so the tests check these. */
#ifdef KESTRELFFT_VULKAN_H
FIELD(kfft_vulkan_device, struct_size, 0, 4);
FIELD(kfft_vulkan_device, queue_family, 4, 8);
FIELD(kfft_vulkan_device, get_instance_proc_addr, 8, 16);
FIELD(kfft_vulkan_device, instance, 16, 24);
FIELD(kfft_vulkan_device, physical_device, 24, 32);
FIELD(kfft_vulkan_device, device, 32, 40);
FIELD(kfft_vulkan_device, queue, 40, 48);
FIELD(kfft_vulkan_device, create_info, 48, 56);
FIELD(kfft_vulkan_device, lock_queue, 56, 64);
FIELD(kfft_vulkan_device, unlock_queue, 64, 72);
FIELD(kfft_vulkan_device, user, 72, 80);
SIZE(kfft_vulkan_device, 80);

FIELD(kfft_vulkan_buffer, struct_size, 0, 4);
FIELD(kfft_vulkan_buffer, usage, 4, 8);
FIELD(kfft_vulkan_buffer, buffer, 8, 16);
FIELD(kfft_vulkan_buffer, offset, 16, 24);
FIELD(kfft_vulkan_buffer, bytes, 24, 32);
SIZE(kfft_vulkan_buffer, 32);
#endif

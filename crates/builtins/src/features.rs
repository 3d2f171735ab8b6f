//! The optional parts of OpenCL C that the library implements. The build script reads this file too.

/// The most work-items in a work-group that the collective functions have room for.
pub const MAX_WORK_GROUP_SIZE: usize = 1024;

/// An extension of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extension {
    pub name: &'static str,
    /// Major, minor and patch.
    pub version: (u32, u32, u32),
}

const fn extension(name: &'static str, major: u32) -> Extension {
    Extension { name, version: (major, 0, 0) }
}

pub const EXTENSIONS: &[Extension] = &[
    extension("cl_khr_byte_addressable_store", 1),
    extension("cl_khr_global_int32_base_atomics", 1),
    extension("cl_khr_global_int32_extended_atomics", 1),
    extension("cl_khr_local_int32_base_atomics", 1),
    extension("cl_khr_local_int32_extended_atomics", 1),
    extension("cl_khr_int64_base_atomics", 1),
    extension("cl_khr_int64_extended_atomics", 1),
    extension("cl_khr_fp16", 1),
    extension("cl_khr_fp64", 1),
    extension("cl_khr_3d_image_writes", 1),
    extension("cl_khr_depth_images", 1),
    extension("cl_khr_extended_bit_ops", 1),
    extension("cl_khr_integer_dot_product", 2),
    extension("cl_khr_subgroups", 1),
    extension("cl_khr_subgroup_ballot", 1),
    extension("cl_khr_subgroup_clustered_reduce", 1),
    extension("cl_khr_subgroup_extended_types", 1),
    extension("cl_khr_subgroup_non_uniform_arithmetic", 1),
    extension("cl_khr_subgroup_non_uniform_vote", 1),
    extension("cl_khr_subgroup_rotate", 1),
    extension("cl_khr_subgroup_shuffle", 1),
    extension("cl_khr_subgroup_shuffle_relative", 1),
    extension("cl_khr_device_enqueue_local_arg_types", 1),
    extension("cl_khr_extended_async_copies", 1),
    extension("cl_khr_kernel_clock", 1),
    extension("cl_khr_mipmap_image", 1),
    extension("cl_khr_mipmap_image_writes", 1),
    extension("cl_khr_work_group_uniform_arithmetic", 1),
    extension("cl_ext_float_atomics", 1),
    extension("cl_ext_image_raw10_raw12", 1),
    extension("cl_ext_image_unorm_int_2_101010", 1),
    extension("cl_ext_image_unsigned_10x6_12x4_14x2", 1),
    extension("cl_intel_bfloat16_conversions", 1),
    extension("cl_intel_subgroups", 1),
    extension("cl_intel_subgroups_char", 1),
    extension("cl_intel_subgroups_short", 1),
    extension("cl_intel_subgroups_long", 1),
    extension("cl_intel_subgroup_local_block_io", 1),
    extension("cl_intel_vec_len_hint", 1),
    extension("cl_intel_required_subgroup_size", 1),
    extension("cl_khr_image2d_from_buffer", 1),
    extension("cl_intel_spirv_subgroups", 1),
];

/// The feature macros of OpenCL C 3.0.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_ext_image_raw10_raw12",
    "__opencl_c_ext_image_unorm_int_2_101010",
    "__opencl_c_ext_image_unsigned_10x6_12x4_14x2",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
];

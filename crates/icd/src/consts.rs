//! The numbers of the OpenCL API. They come from `opencl-sys`, which links nothing unless its `static` feature is on.

pub use opencl_sys::*;

// A constant in a pattern must be in upper case.
pub const CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4X8BIT_PACKED: u32 =
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED;

// It gives these another width than the calls that use them have.
pub const CL_MEM_ALLOC_FLAGS_INTEL: u32 = opencl_sys::CL_MEM_ALLOC_FLAGS_INTEL as u32;
pub const CL_KERNEL_ARG_TYPE_CONST: u64 = opencl_sys::CL_KERNEL_ARG_TYPE_CONST as u64;
pub const CL_KERNEL_ARG_TYPE_RESTRICT: u64 = opencl_sys::CL_KERNEL_ARG_TYPE_RESTRICT as u64;
pub const CL_KERNEL_ARG_TYPE_VOLATILE: u64 = opencl_sys::CL_KERNEL_ARG_TYPE_VOLATILE as u64;
pub const CL_KERNEL_ARG_TYPE_PIPE: u64 = opencl_sys::CL_KERNEL_ARG_TYPE_PIPE as u64;

// It lacks `cl_ext_float_atomics`.
pub const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: u32 = 0x4231;
pub const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: u32 = 0x4232;
pub const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: u32 = 0x4233;
pub const CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT: u64 = 1 << 0;
pub const CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT: u64 = 1 << 1;
pub const CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT: u64 = 1 << 2;
pub const CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT: u64 = 1 << 16;
pub const CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT: u64 = 1 << 17;
pub const CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT: u64 = 1 << 18;

// It has this one wrong.
pub const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: u64 = 0x12B7;

// It lacks these.
pub const CL_ICD2_TAG_KHR: usize = 0x4F50_454E_434C_3331;
pub const CL_COMMAND_SVM_MEMCPY_RECT_POCL: u32 = 0x1210;
pub const CL_COMMAND_SVM_MEMFILL_RECT_POCL: u32 = 0x1211;

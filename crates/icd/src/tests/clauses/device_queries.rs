//! The platform's and the device's answers: each has its type, and meets the least that the full profile asks.

use super::*;

/// Asserts that each answer has the type, and stands in the relation to the figure.
macro_rules! answers {
    ($($type:ty: $($name:ident)|+ $(>= $least:expr)? $(=> $exactly:expr)? $(, has $bits:expr)?;)*) => {$({
        let device = Fixture::new().device;
        for (name, label) in [$(($name, stringify!($name))),+] {
            let found = ask!($type: clGetDeviceInfo(device, name));
            $(assert!(found >= $least, "{label} is {found:?}");)?
            $(assert_eq!(found, $exactly, "{label}");)?
            $(assert_eq!(found & $bits, $bits, "{label}");)?
        }
    })*};
}

/// The names and versions in an array of `cl_name_version`.
fn name_versions(bytes: &[u8]) -> Vec<(String, u32)> {
    let (entries, rest) = bytes.as_chunks::<68>();
    assert!(rest.is_empty());
    let name = |entry: &[u8]| CStr::from_bytes_until_nul(&entry[4..]).unwrap().to_str().unwrap().to_owned();
    entries.iter().map(|entry| (name(entry), bytemuck::pod_read_unaligned(&entry[..4]))).collect()
}

fn names(bytes: &[u8]) -> Vec<String> {
    name_versions(bytes).into_iter().map(|(name, _)| name).collect()
}

#[test]
fn the_platform_and_the_device_agree_on_who_they_are() {
    let device = Fixture::new().device;
    let platform = Raw::at(ask!(usize: clGetDeviceInfo(device, CL_DEVICE_PLATFORM)));
    let of_device = |name| ask_text!(clGetDeviceInfo(device, name));
    let of_platform = |name| ask_text!(clGetPlatformInfo(platform, name));
    assert_eq!(
        [of_platform(CL_PLATFORM_NAME), of_platform(CL_PLATFORM_VENDOR), of_device(CL_DEVICE_VENDOR)],
        ["lanecl"; 3]
    );
    assert_eq!([of_platform(CL_PLATFORM_ICD_SUFFIX_KHR), of_device(CL_DEVICE_PROFILE)], ["LANECL", "FULL_PROFILE"]);
    assert!(
        of_platform(CL_PLATFORM_VERSION).starts_with("OpenCL 3.1 ")
            && of_device(CL_DEVICE_VERSION).starts_with("OpenCL 3.1 ")
    );
    assert!(
        of_device(CL_DEVICE_NAME).starts_with("lanecl on ")
            && of_device(CL_DEVICE_OPENCL_C_VERSION).starts_with("OpenCL C 2.0 ")
    );
    assert!(of_device(CL_DRIVER_VERSION).starts_with(env!("CARGO_PKG_VERSION")));
    assert_eq!(of_device(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED).len(), "vYYYY-MM-DD-XX".len());
    assert_eq!(ask!(u32: clGetPlatformInfo(platform, CL_PLATFORM_NUMERIC_VERSION)), 3 << 22 | 1 << 12);
    assert!(ask!(u64: clGetPlatformInfo(platform, CL_PLATFORM_HOST_TIMER_RESOLUTION)) > 0);
    let uuids = [CL_DEVICE_UUID, CL_DRIVER_UUID].map(|name| ask!([u8; 16]: clGetDeviceInfo(device, name)));
    assert_ne!(uuids[0], uuids[1]);
    for (text, versioned) in [
        (of_device(CL_DEVICE_EXTENSIONS), query!(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION))),
        (of_platform(CL_PLATFORM_EXTENSIONS), query!(clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS_WITH_VERSION))),
    ] {
        assert_eq!(text.split_whitespace().collect::<Vec<_>>(), names(&versioned));
        assert!(text.contains("cl_khr_icd") && text.contains("cl_khr_fp64"), "{text}");
    }
    answers! {
        u64: CL_DEVICE_TYPE, has CL_DEVICE_TYPE_CPU;
        u32: CL_DEVICE_NUMERIC_VERSION => 3 << 22 | 1 << 12;
        u32: CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => 1;
        u32: CL_DEVICE_VENDOR_ID | CL_DEVICE_LUID_VALID | CL_DEVICE_NODE_MASK => 0;
        u64: CL_DEVICE_LUID => 0;
        usize: CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_TYPE => 0;
    }
}

#[test]
fn the_limits_on_launches_meet_the_specification() {
    let device = Fixture::new().device;
    let units = ask!(u32: clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    answers! {
        u32: CL_DEVICE_PARTITION_MAX_SUB_DEVICES => if units > 1 { units } else { 0 };
        u32: CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3;
        [usize; 3]: CL_DEVICE_MAX_WORK_ITEM_SIZES => [1024; 3];
        usize: CL_DEVICE_MAX_WORK_GROUP_SIZE | CL_DEVICE_MAX_PARAMETER_SIZE >= 1024;
        usize: CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE | CL_DEVICE_PROFILING_TIMER_RESOLUTION >= 1;
        usize: CL_DEVICE_PRINTF_BUFFER_SIZE >= 1 << 20;
        u32: CL_DEVICE_MAX_NUM_SUB_GROUPS >= 1;
        u32: CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => 1;
        u32: CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => 1;
        u64: CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL;
        u64: CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        u64: CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT;
        u64: CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    }
    for (name, least) in [
        (CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 16 << 10),
        (CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 256 << 10),
        (CL_DEVICE_MAX_ON_DEVICE_QUEUES, 1),
        (CL_DEVICE_MAX_ON_DEVICE_EVENTS, 1024),
    ] {
        assert!(ask!(u32: clGetDeviceInfo(device, name)) >= least, "{name:#x}");
    }
    let bytes = |name| query!(clGetDeviceInfo(device, name));
    assert_eq!([CL_DEVICE_BUILT_IN_KERNELS, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION].map(bytes), [vec![0], vec![]]);
    assert_eq!(bytes(CL_DEVICE_MAX_CLOCK_FREQUENCY).len(), 4);
    let first_ways = if units > 1 { vec![CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS] } else { vec![0] };
    assert!(bytes(CL_DEVICE_PARTITION_PROPERTIES).starts_with(bytemuck::cast_slice(&first_ways)));
    assert!(bytes(CL_DEVICE_SUB_GROUP_SIZES_INTEL).chunks(8).any(|size| size == 16usize.to_ne_bytes()));
}

#[test]
fn the_limits_on_memory_meet_the_specification() {
    let memory = ask!(u64: clGetDeviceInfo(Fixture::new().device, CL_DEVICE_GLOBAL_MEM_SIZE));
    let orders = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
    let scopes = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    answers! {
        u32: CL_DEVICE_ADDRESS_BITS => 64;
        u32: CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => 1;
        u64: CL_DEVICE_MAX_MEM_ALLOC_SIZE >= (memory / 4).clamp(32 << 20, 1 << 30);
        u64: CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE >= 64 << 10;
        u32: CL_DEVICE_MAX_CONSTANT_ARGS >= 8;
        u32: CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE;
        u64: CL_DEVICE_GLOBAL_MEM_CACHE_SIZE | CL_DEVICE_LOCAL_MEM_SIZE >= 32 << 10;
        u32: CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE >= 32;
        u32: CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT >= 32;
        u32: CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT | CL_DEVICE_ERROR_CORRECTION_SUPPORT => 0;
        u32: CL_DEVICE_LOCAL_MEM_TYPE => CL_GLOBAL;
        // Those of `long16`, in bits and in bytes.
        u32: CL_DEVICE_MEM_BASE_ADDR_ALIGN => 1024;
        u32: CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => 128;
        usize: CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE >= 64 << 10;
        // Each of the four bits that exist.
        u64: CL_DEVICE_SVM_CAPABILITIES | CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => 15;
        u64: CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => orders | scopes;
        u64: CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => orders | scopes | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
        u32: CL_DEVICE_IMAGE_SUPPORT | CL_DEVICE_PIPE_SUPPORT => 1;
        u32: CL_DEVICE_MAX_READ_IMAGE_ARGS >= 128;
        u32: CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS >= 64;
        u32: CL_DEVICE_MAX_SAMPLERS | CL_DEVICE_MAX_PIPE_ARGS >= 16;
        usize: CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT >= 16384;
        usize: CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH >= 2048;
        usize: CL_DEVICE_IMAGE_MAX_ARRAY_SIZE >= 2048;
        usize: CL_DEVICE_IMAGE_MAX_BUFFER_SIZE >= 65536;
        u32: CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT >= 1;
        u32: CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS >= 1;
        u32: CL_DEVICE_PIPE_MAX_PACKET_SIZE >= 1024;
    }
}

#[test]
fn the_arithmetic_meets_the_specification() {
    let float = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    let floats = ask!(u32: clGetDeviceInfo(Fixture::new().device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
    assert!(matches!(floats, 4 | 8 | 16));
    answers! {
        u64: CL_DEVICE_SINGLE_FP_CONFIG, has float | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
        u64: CL_DEVICE_DOUBLE_FP_CONFIG => float | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
        u64: CL_DEVICE_HALF_FP_CONFIG, has float;
        u32: CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => 1;
        u32: CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => 1;
        u32: CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => 16;
        u32: CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => (2 * floats).min(16);
        u32: CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => floats;
        u32: CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => floats / 2;
        // Load and store, add, and minimum and maximum: in global memory, and from bit 16 in local memory.
        u64: CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT | CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => 0x7_0007;
        u64: CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => 3;
        [u32; 6]: CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT => [0; 6];
    }
}

#[test]
fn a_program_sees_the_language_that_the_device_reports() {
    let fixture = Fixture::new();
    let bytes = |name| query!(clGetDeviceInfo(fixture.device, name));
    let features = names(&bytes(CL_DEVICE_OPENCL_C_FEATURES));
    assert!(["__opencl_c_int64", "__opencl_c_images"].iter().all(|name| features.iter().any(|own| own == name)));
    let half_atomics = ask!(u64: clGetDeviceInfo(fixture.device, CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT));
    assert_eq!(half_atomics != 0, features.iter().any(|name| name.starts_with("__opencl_c_ext_fp16_")));
    let tests: String = features.iter().map(|name| format!(" && defined({name})")).collect();
    let program = fixture.source(&format!("#if !(__OPENCL_VERSION__ == 310{tests})\n#error\n#endif\n"));
    gives!(Ok => clBuildProgram(program, 0, none(), Text(c"-cl-std=CL3.0".as_ptr()), None, NO_DATA););

    let versions = |name| name_versions(&bytes(name)).into_iter().map(|(_, bits)| (bits >> 22, bits >> 12 & 1023));
    assert!(versions(CL_DEVICE_OPENCL_C_ALL_VERSIONS).eq([(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)]));
    let spirv: Vec<_> =
        versions(CL_DEVICE_ILS_WITH_VERSION).map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).collect();
    assert_eq!(ask_text!(clGetDeviceInfo(fixture.device, CL_DEVICE_IL_VERSION)), spirv.join(" "));
    assert_eq!(spirv[0], "SPIR-V_1.0");
    let first_string = |name| unsafe { CStr::from_ptr(bytemuck::pod_read_unaligned::<usize>(&bytes(name)[..8]) as _) };
    assert_eq!(first_string(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS), c"OpenCL.std");
    assert!(first_string(CL_DEVICE_SPIRV_EXTENSIONS).to_bytes().starts_with(b"SPV_"));
    // `Kernel` and `Float64`.
    assert!(
        [6u32, 10]
            .iter()
            .all(|number| bytes(CL_DEVICE_SPIRV_CAPABILITIES).chunks(4).any(|own| own == number.to_ne_bytes()))
    );
    answers! {
        u32: CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => 2 << 22;
        u32: CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => 1;
    }
}

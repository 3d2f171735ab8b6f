//! Each kind of object answers with what it was made from.

use super::*;
use crate::api::image::Description;

const SOURCE: &str = "
    global int counts[5];
    __attribute__((reqd_work_group_size(8, 3, 1), intel_reqd_sub_group_size(8)))
    kernel void sized(global const int *restrict a, constant int *b, volatile local int *c, int d) {
        local int tile[100];
        int own[50];
        own[d] = tile[d] = *a;
        counts[d] = own[*b] + tile[*c];
    }
    kernel void objects(read_only image2d_t a, write_only image2d_t b, read_write image2d_t c, pipe int d) {}";

fn built(fixture: &Fixture, options: &CStr) -> Raw<Program> {
    let program = fixture.source(SOURCE);
    gives!(Ok => clBuildProgram(program, 0, none(), Text(options.as_ptr()), None, NO_DATA););
    program
}

fn kernels(fixture: &Fixture, options: &CStr) -> [Raw<Kernel>; 2] {
    let program = built(fixture, options);
    [c"sized", c"objects"].map(|name| create!(clCreateKernel(program, Text(name.as_ptr()))).unwrap())
}

#[test]
fn objects_name_their_owners_and_count_their_references() {
    let fixture = Fixture::new();
    let Fixture { context, device, queue, .. } = fixture;
    assert_eq!(ask!(u32: clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES)), 1);
    assert!(ask!(u32: clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT)) >= 1);
    let (buffer, program, mut marker) = (fixture.buffer(&[0]), fixture.source(""), Raw::NULL);
    let sampler = create!(clCreateSampler(context, 1, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST)).unwrap();
    gives!(Ok => clEnqueueMarker(queue, Out(&mut marker)); Ok => clFinish(queue););
    let contexts = [
        ask!(usize: clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT)),
        ask!(usize: clGetMemObjectInfo(buffer, CL_MEM_CONTEXT)),
        ask!(usize: clGetProgramInfo(program, CL_PROGRAM_CONTEXT)),
        ask!(usize: clGetSamplerInfo(sampler, CL_SAMPLER_CONTEXT)),
        ask!(usize: clGetEventInfo(marker, CL_EVENT_CONTEXT)),
        ask!(usize: clGetKernelInfo(kernels(&fixture, c"-cl-std=CL3.0")[0], CL_KERNEL_CONTEXT)),
    ];
    assert_eq!(contexts, [context.0; 6]);
    let counts = [
        ask!(u32: clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT)),
        ask!(u32: clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT)),
        ask!(u32: clGetSamplerInfo(sampler, CL_SAMPLER_REFERENCE_COUNT)),
        ask!(u32: clGetEventInfo(marker, CL_EVENT_REFERENCE_COUNT)),
        ask!(u32: clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES)),
    ];
    assert_eq!(counts, [1; 5]);
    assert_eq!(ask!(usize: clGetEventInfo(marker, CL_EVENT_COMMAND_QUEUE)), queue.0);
    assert_eq!(ask!(usize: clGetProgramInfo(program, CL_PROGRAM_DEVICES)), device.0);
    let of_queue = |name| ask!(usize: clGetCommandQueueInfo(queue, name));
    assert_eq!([CL_QUEUE_DEVICE, CL_QUEUE_DEVICE_DEFAULT].map(of_queue), [device.0, 0]);
    assert_eq!(ask!(u32: clGetSamplerInfo(sampler, CL_SAMPLER_ADDRESSING_MODE)), CL_ADDRESS_REPEAT);
    assert_eq!(query!(clGetSamplerInfo(sampler, CL_SAMPLER_PROPERTIES)), []);
}

#[test]
fn a_program_reports_each_step_of_its_build() {
    let fixture = Fixture::new();
    let (device, object, broken) = (fixture.device, fixture.source("void f() {}"), fixture.source("kernel ("));
    let state = |program| {
        let status = ask!(i32: clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS));
        (status, ask!(u32: clGetProgramBuildInfo(program, device, CL_PROGRAM_BINARY_TYPE)))
    };
    assert_eq!(state(object), (CL_BUILD_NONE, CL_PROGRAM_BINARY_TYPE_NONE));
    gives! {
        Ok => clCompileProgram(object, 0, none(), Text(null()), 0, none(), none(), None, NO_DATA);
        BuildProgramFailure => clBuildProgram(broken, 0, none(), Text(null()), None, NO_DATA);
    }
    let (options, program) = (Text(c"-create-library".as_ptr()), built(&fixture, c"-cl-std=CL3.0"));
    let library = create!(clLinkProgram(fixture.context, 0, none(), options, 1, In(&object), None, NO_DATA)).unwrap();
    assert_eq!(state(broken), (CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE));
    assert_eq!(state(object), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT));
    assert_eq!(state(library), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_LIBRARY));
    assert_eq!(state(program), (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_EXECUTABLE));
    assert_eq!(ask_text!(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES)), "sized;objects");
    assert_eq!(ask_text!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)), SOURCE);
    assert_eq!(ask_text!(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS)), "-cl-std=CL3.0");
    assert_eq!(ask!(usize: clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)), 20);
    let names = [CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT];
    assert_eq!(names.map(|name| ask!(u32: clGetProgramInfo(program, name))), [0; 2]);
}

#[test]
fn a_kernel_reports_its_attributes_and_sizes() {
    let fixture = Fixture::new();
    let ([sized, free], device) = (kernels(&fixture, c"-cl-std=CL3.0"), fixture.device);
    assert_eq!(ask_text!(clGetKernelInfo(sized, CL_KERNEL_FUNCTION_NAME)), "sized");
    assert!(ask_text!(clGetKernelInfo(sized, CL_KERNEL_ATTRIBUTES)).contains("reqd_work_group_size(8,3,1)"));
    assert_eq!(ask!(u32: clGetKernelInfo(sized, CL_KERNEL_NUM_ARGS)), 4);
    gives! {
        KernelArgInfoNotAvailable => try_query!(clGetKernelArgInfo(sized, 0, CL_KERNEL_ARG_NAME));
        Ok => clSetKernelArg(sized, 2, 64, none());
    }
    let size = |kernel, name| ask!(usize: clGetKernelWorkGroupInfo(kernel, device, name));
    assert_eq!([sized, free].map(|kernel| size(kernel, CL_KERNEL_WORK_GROUP_SIZE)), [24, 1024]);
    assert_eq!(
        ask!([usize; 3]: clGetKernelWorkGroupInfo(sized, Raw::NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)),
        [8, 3, 1]
    );
    assert!((464..1024).contains(&size(sized, CL_KERNEL_LOCAL_MEM_SIZE)));
    assert!((200..1024).contains(&size(sized, CL_KERNEL_PRIVATE_MEM_SIZE)));
    assert!(size(free, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).is_power_of_two());
    assert_eq!(size(free, CL_KERNEL_SPILL_MEM_SIZE_INTEL), 0);

    let of_sub_groups = |name| ask!(usize: clGetKernelSubGroupInfoKHR(sized, device, name, 16, list(&[8, 3])));
    assert_eq!(
        [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL].map(of_sub_groups),
        [8; 2]
    );
    assert_eq!([CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, CL_KERNEL_MAX_NUM_SUB_GROUPS].map(of_sub_groups), [3; 2]);
    assert_eq!(of_sub_groups(CL_KERNEL_COMPILE_NUM_SUB_GROUPS), 0);
    let name = CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT;
    let local_size =
        |kernel, count: usize| ask!([usize; 3]: clGetKernelSubGroupInfo(kernel, device, name, 8, In(&count)));
    assert_eq!([local_size(sized, 3), local_size(sized, 2), local_size(free, 5000)], [[8, 3, 1], [0; 3], [0; 3]]);
}

#[test]
fn a_kernel_reports_its_parameters_qualifiers() {
    let [pointers, objects] = kernels(&Fixture::new(), c"-cl-std=CL3.0 -cl-kernel-arg-info");
    let words = |kernel, name| [0, 1, 2, 3].map(|at| ask!(u32: clGetKernelArgInfo(kernel, at, name)));
    let qualifiers =
        |kernel| [0, 1, 2, 3].map(|at| ask!(u64: clGetKernelArgInfo(kernel, at, CL_KERNEL_ARG_TYPE_QUALIFIER)));
    assert_eq!(
        words(pointers, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
        [
            CL_KERNEL_ARG_ADDRESS_GLOBAL,
            CL_KERNEL_ARG_ADDRESS_CONSTANT,
            CL_KERNEL_ARG_ADDRESS_LOCAL,
            CL_KERNEL_ARG_ADDRESS_PRIVATE
        ]
    );
    assert_eq!(words(objects, CL_KERNEL_ARG_ADDRESS_QUALIFIER), [CL_KERNEL_ARG_ADDRESS_GLOBAL; 4]);
    assert_eq!(words(pointers, CL_KERNEL_ARG_ACCESS_QUALIFIER), [CL_KERNEL_ARG_ACCESS_NONE; 4]);
    assert_eq!(
        words(objects, CL_KERNEL_ARG_ACCESS_QUALIFIER)[..3],
        [CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ACCESS_READ_WRITE]
    );
    let constant = CL_KERNEL_ARG_TYPE_CONST;
    assert_eq!(
        qualifiers(pointers),
        [constant | CL_KERNEL_ARG_TYPE_RESTRICT, constant, CL_KERNEL_ARG_TYPE_VOLATILE, 0]
    );
    assert_eq!(qualifiers(objects), [0, 0, 0, CL_KERNEL_ARG_TYPE_PIPE]);
    assert_eq!(ask_text!(clGetKernelArgInfo(pointers, 0, CL_KERNEL_ARG_TYPE_NAME)), "int*");
}

#[test]
fn a_memory_object_reports_its_kind_and_flags() {
    let fixture = Fixture::new();
    let (context, flags) = (fixture.context, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_ALLOC_HOST_PTR);
    let (buffer, pipe) = (create!(clCreateBuffer(context, flags, 64, null_mut())).unwrap(), fixture.some_pipe());
    let shared = unsafe { clSVMAlloc(context, 0, 64, 0) } as *mut u8;
    let over_shared = create!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 64, shared)).unwrap();
    let word = |mem, name| ask!(u32: clGetMemObjectInfo(mem, name));
    assert_eq!([buffer, pipe].map(|mem| word(mem, CL_MEM_TYPE)), [CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE]);
    assert_eq!([buffer, over_shared].map(|mem| word(mem, CL_MEM_USES_SVM_POINTER)), [0, 1]);
    assert_eq!(ask!(u64: clGetMemObjectInfo(buffer, CL_MEM_FLAGS)), flags);
    assert_eq!(query!(clGetPipeInfo(pipe, CL_PIPE_PROPERTIES)), []);
}

#[test]
fn each_kind_of_image_reports_the_dimensions_that_it_has() {
    let (fixture, format) = (Fixture::new(), [CL_RG, CL_FLOAT]);
    // The width, height, depth, array size, row pitch and slice pitch.
    for (kind, expected) in [
        (CL_MEM_OBJECT_IMAGE1D, [5, 0, 0, 0, 40, 0]),
        (CL_MEM_OBJECT_IMAGE1D_BUFFER, [5, 0, 0, 0, 40, 0]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [5, 0, 0, 7, 40, 40]),
        (CL_MEM_OBJECT_IMAGE2D, [5, 3, 0, 0, 40, 0]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [5, 3, 0, 7, 40, 120]),
        (CL_MEM_OBJECT_IMAGE3D, [5, 3, 2, 0, 40, 120]),
    ] {
        let parent = if kind == CL_MEM_OBJECT_IMAGE1D_BUFFER { fixture.buffer(&[0u8; 40]) } else { Raw::NULL };
        let description = Description { parent, array_size: 7, ..Description::new(kind, [5, 3, 2], 0, 0) };
        let image = create!(clCreateImage(fixture.context, 0, In(&format), In(&description), null_mut())).unwrap();
        let size = |name| ask!(usize: clGetImageInfo(image, name));
        let names = [
            CL_IMAGE_WIDTH,
            CL_IMAGE_HEIGHT,
            CL_IMAGE_DEPTH,
            CL_IMAGE_ARRAY_SIZE,
            CL_IMAGE_ROW_PITCH,
            CL_IMAGE_SLICE_PITCH,
        ];
        assert_eq!(names.map(size), expected, "{kind:#x}");
        assert_eq!([CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_BUFFER].map(size), [8, parent.0]);
        assert_eq!(ask!([u32; 2]: clGetImageInfo(image, CL_IMAGE_FORMAT)), format);
        assert_eq!(ask!(u32: clGetImageInfo(image, CL_IMAGE_NUM_MIP_LEVELS)), 0);
        assert_eq!(ask!(u32: clGetMemObjectInfo(image, CL_MEM_TYPE)), kind);
    }
}

#[test]
fn the_formats_on_offer_depend_on_the_kind_of_image_and_on_writing() {
    let context = Fixture::new().context;
    let offers = |flags, kind, format| {
        let mut all = [[0; 2]; 512];
        gives!(Ok => clGetSupportedImageFormats(context, flags, kind, 512, Out(all.as_mut_ptr()), nowhere()););
        all.contains(&format)
    };
    let (depth, srgb) = ([CL_DEPTH, CL_FLOAT], [CL_sRGBA, CL_UNORM_INT8]);
    assert_eq!(
        [CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D].map(|kind| offers(CL_MEM_READ_ONLY, kind, depth)),
        [true, false]
    );
    assert_eq!(
        [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].map(|flags| offers(flags, CL_MEM_OBJECT_IMAGE2D, srgb)),
        [true, false]
    );
}

#[test]
fn a_unified_allocation_reports_its_kind_and_extent() {
    let Fixture { context, device, .. } = Fixture::new();
    let properties = [CL_MEM_ALLOC_FLAGS_INTEL.into(), CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0];
    for (start, kind, owner) in [
        (create!(clHostMemAllocINTEL(context, list(&properties), 9, 0)), CL_MEM_TYPE_HOST_INTEL, 0),
        (create!(clDeviceMemAllocINTEL(context, device, list(&properties), 9, 0)), CL_MEM_TYPE_DEVICE_INTEL, device.0),
        (create!(clSharedMemAllocINTEL(context, device, list(&properties), 9, 0)), CL_MEM_TYPE_SHARED_INTEL, device.0),
    ] {
        let start = start.unwrap();
        let names =
            [CL_MEM_ALLOC_BASE_PTR_INTEL, CL_MEM_ALLOC_SIZE_INTEL, CL_MEM_ALLOC_DEVICE_INTEL, CL_MEM_ALLOC_FLAGS_INTEL];
        assert_eq!(
            names.map(|name| ask!(usize: clGetMemAllocInfoINTEL(context, start + 8, name))),
            [start, 9, owner, 1]
        );
        assert_eq!(ask!(u32: clGetMemAllocInfoINTEL(context, start, CL_MEM_ALLOC_TYPE_INTEL)), kind);
    }
}

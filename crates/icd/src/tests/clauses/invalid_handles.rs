//! A call on something that is not a handle of the right type gives that type's code, whatever else is right.

use super::*;

/// A live handle, but of a type that none of these calls takes.
fn wrong<T>() -> Raw<T> {
    Raw::at(create!(clCreateSampler(Fixture::new().context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST)).unwrap().0)
}

#[test]
fn devices_and_contexts() {
    let (Fixture { device, .. }, context, mut count) = (Fixture::new(), wrong(), 0);
    let (source, format) = (Text(c"".as_ptr()), In(&[CL_R, CL_UNSIGNED_INT8]));
    let (binary, halves) = (bytes_of(&0u32), [CL_DEVICE_PARTITION_EQUALLY, 1, 0]);
    gives! {
        InvalidDevice => try_query!(clGetDeviceInfo(wrong(), CL_DEVICE_NAME));
        InvalidDevice => clRetainDevice(wrong());
        InvalidDevice => clReleaseDevice(wrong());
        InvalidDevice => clCreateSubDevices(wrong(), list(&halves), 0, nowhere(), Out(&mut count));
        InvalidDevice => create!(clCreateContext(none(), 1, In(&wrong()), None, NO_DATA));
        InvalidContext => clRetainContext(context);
        InvalidContext => clReleaseContext(context);
        InvalidContext => try_query!(clGetContextInfo(context, CL_CONTEXT_DEVICES));
        InvalidContext => create!(clCreateCommandQueue(context, device, 0));
        InvalidContext => create!(clCreateCommandQueueWithProperties(context, device, none()));
        InvalidContext => create!(clCreateBuffer(context, 0, 8, null_mut()));
        InvalidContext => create!(clCreateImage2D(context, 0, format, 2, 2, 0, null_mut()));
        InvalidContext => create!(clCreatePipe(context, 0, 4, 8, none()));
        InvalidContext => create!(clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST));
        InvalidContext => create!(clCreateUserEvent(context));
        InvalidContext => create!(clCreateProgramWithSource(context, 1, In(&source), none()));
        InvalidContext => create!(clCreateProgramWithBinary(context, 1, In(&device), In(&4), In(&binary), nowhere()));
        InvalidContext => create!(clCreateProgramWithIL(context, binary, 4));
        InvalidContext => create!(clDeviceMemAllocINTEL(context, device, none(), 8, 0));
        InvalidContext => clMemFreeINTEL(context, 0);
        InvalidContext => clMemBlockingFreeINTEL(context, 0);
        InvalidContext => try_query!(clGetMemAllocInfoINTEL(context, 0, CL_MEM_ALLOC_TYPE_INTEL));
    }
}

#[test]
fn queues_and_events() {
    let (fixture, queue, mut bytes) = (Fixture::new(), wrong(), [0u8; 2]);
    let (buffer, host) = (fixture.buffer(&[0u8]), bytes.as_mut_ptr());
    gives! {
        InvalidCommandQueue => clRetainCommandQueue(queue);
        InvalidCommandQueue => clReleaseCommandQueue(queue);
        InvalidCommandQueue => clFinish(queue);
        InvalidCommandQueue => clEnqueueBarrier(queue);
        InvalidCommandQueue => enqueue!(clEnqueueMarkerWithWaitList(queue));
        InvalidCommandQueue => enqueue!(clEnqueueReadBuffer(queue, buffer, 1, 0, 1, host));
        InvalidCommandQueue => enqueue!(clEnqueueWriteBuffer(queue, buffer, 1, 0, 1, host));
        InvalidCommandQueue => enqueue!(clEnqueueMemsetINTEL(queue, host, 0, 1));
        InvalidCommandQueue => enqueue!(clEnqueueMemcpyINTEL(queue, 1, host, host.add(1), 1));
        InvalidEvent => clReleaseEvent(wrong());
        InvalidEvent => clWaitForEvents(1, In(&wrong()));
        InvalidEvent => try_query!(clGetEventInfo(wrong(), CL_EVENT_CONTEXT));
        InvalidEvent => try_query!(clGetEventProfilingInfo(wrong(), CL_PROFILING_COMMAND_END));
    }
}

#[test]
fn memory_objects_and_samplers() {
    extern "C" fn ignore(_: Raw<Mem>, _: UserData) {}
    let (Fixture { queue, .. }, mem, mut byte, mut pitch) = (Fixture::new(), wrong(), 0, 0);
    let (zero, one, pitch) = (In(&[0; 3]), In(&[1; 3]), Out(&raw mut pitch));
    gives! {
        InvalidMemObject => clRetainMemObject(mem);
        InvalidMemObject => clReleaseMemObject(mem);
        InvalidMemObject => try_query!(clGetMemObjectInfo(mem, CL_MEM_SIZE));
        InvalidMemObject => clSetMemObjectDestructorCallback(mem, Some(ignore), NO_DATA);
        InvalidMemObject => create!(clCreateSubBuffer(mem, 0, CL_BUFFER_CREATE_TYPE_REGION, In(&[0, 1])));
        InvalidMemObject => enqueue!(clEnqueueWriteBuffer(queue, mem, 1, 0, 1, &mut byte));
        InvalidMemObject => enqueue!(clEnqueueCopyBufferRect(queue, mem, mem, zero, one, one, 0, 0, 0, 0));
        InvalidMemObject => enqueue!(clEnqueueReadImage(queue, mem, 1, zero, one, 0, 0, &mut byte));
        InvalidMemObject => enqueue!(clEnqueueFillImage(queue, mem, list(&[0; 4]), zero, one));
        InvalidMemObject => create!(clEnqueueMapImage(queue, mem, 1, 1, zero, one, pitch, pitch, 0, none(), nowhere()));
        InvalidSampler => clRetainSampler(Raw::at(queue.0));
        InvalidSampler => try_query!(clGetSamplerInfo(Raw::at(queue.0), CL_SAMPLER_CONTEXT));
    }
}

#[test]
fn programs_and_kernels() {
    let (Fixture { context, device, queue, .. }, program, kernel) = (Fixture::new(), wrong(), wrong());
    let (empty, name) = (Text(c"".as_ptr()), CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE);
    gives! {
        InvalidProgram => clRetainProgram(program);
        InvalidProgram => clReleaseProgram(program);
        InvalidProgram => clBuildProgram(program, 0, none(), empty, None, NO_DATA);
        InvalidProgram => clCompileProgram(program, 0, none(), empty, 0, none(), none(), None, NO_DATA);
        InvalidProgram => create!(clLinkProgram(context, 0, none(), empty, 1, In(&program), None, NO_DATA));
        InvalidProgram => try_query!(clGetProgramInfo(program, CL_PROGRAM_CONTEXT));
        InvalidProgram => try_query!(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG));
        InvalidProgram => clSetProgramSpecializationConstant(program, 0, 4, bytes_of(&0));
        InvalidProgram => create!(clCreateKernel(program, Text(c"k".as_ptr())));
        InvalidKernel => clRetainKernel(kernel);
        InvalidKernel => clReleaseKernel(kernel);
        InvalidKernel => create!(clCloneKernel(kernel));
        InvalidKernel => clSetKernelArg(kernel, 0, 4, bytes_of(&0));
        InvalidKernel => try_query!(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM));
        InvalidKernel => try_query!(clGetKernelSubGroupInfoKHR(kernel, device, name, 8, In(&1)));
        InvalidKernel => enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, none(), In(&1), none()));
    }
}

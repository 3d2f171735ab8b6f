//! The smaller extensions of the host API.

use super::*;
use crate::api::image::Description;

#[test]
fn a_semaphore_holds_a_queue_until_it_is_signalled() {
    let (fixture, mut waited) = (Fixture::new(), Raw::NULL);
    let (other, binary) = (create!(clCreateCommandQueue(fixture.context, fixture.device, 0)).unwrap(), [0x203D, 1, 0]);
    let semaphore = create!(clCreateSemaphoreWithPropertiesKHR(fixture.context, list(&binary))).unwrap();
    let payload = || ask!(u64: clGetSemaphoreInfoKHR(semaphore, CL_SEMAPHORE_PAYLOAD_KHR));
    gives!(Ok => clEnqueueWaitSemaphoresKHR(other, 1, In(&semaphore), none(), 0, none(), Out(&mut waited)););
    assert_eq!(ask!(i32: clGetEventInfo(waited, CL_EVENT_COMMAND_EXECUTION_STATUS)), CL_QUEUED);
    gives!(Ok => enqueue!(clEnqueueSignalSemaphoresKHR(fixture.queue, 1, In(&semaphore), none())); Ok => clWaitForEvents(1, In(&waited)););
    assert_eq!(payload(), 0);
    gives!(Ok => enqueue!(clEnqueueSignalSemaphoresKHR(fixture.queue, 1, In(&semaphore), none())); Ok => clFinish(fixture.queue););
    assert_eq!(payload(), 1);
    gives! {
        InvalidProperty => create!(clCreateSemaphoreWithPropertiesKHR(fixture.context, list(&[0x203D, 7, 0])));
        InvalidValue => enqueue!(clEnqueueWaitSemaphoresKHR(other, 0, none(), none()));
        InvalidSemaphore => enqueue!(clEnqueueSignalSemaphoresKHR(other, 1, In(&Raw::NULL), none()));
        InvalidValue => try_query!(clGetSemaphoreInfoKHR(semaphore, 0));
        InvalidSemaphore => clRetainSemaphoreKHR(Raw::NULL);
        InvalidSemaphore => clReleaseSemaphoreKHR(Raw::NULL);
    }
}

#[test]
fn a_kernel_reaches_a_buffer_by_its_address() {
    let (fixture, properties) = (Fixture::new(), [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0]);
    let buffer = create!(clCreateBufferWithProperties(fixture.context, list(&properties), 0, 8, null_mut())).unwrap();
    let address = ask!(usize: clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT));
    let kernel = fixture.kernel_with("kernel void k(global int *x, int y) { x[-1] = 1; *x = y; }", c"", &[]);
    gives! {
        InvalidOperation => try_query!(clGetMemObjectInfo(fixture.buffer(&[0]), CL_MEM_DEVICE_ADDRESS_EXT));
        InvalidArgIndex => clSetKernelArgDevicePointerEXT(kernel, 1, address);
        Ok => clSetKernelArgDevicePointerEXT(kernel, 0, address + 4);
        Ok => clSetKernelArg(kernel, 1, 4, bytes_of(&6));
        Ok => fixture.launch(kernel, 1);
    }
    assert_eq!(fixture.read::<i32>(buffer, 2), [1, 6]);
}

#[test]
fn nothing_changes_an_immutable_buffer() {
    let (fixture, mut value) = (Fixture::new(), 7);
    let (queue, host) = (fixture.queue, (&raw mut value).cast());
    let fixed = create!(clCreateBuffer(fixture.context, CL_MEM_IMMUTABLE_EXT | CL_MEM_COPY_HOST_PTR, 4, host)).unwrap();
    let kernel = fixture.kernel_with("kernel void k(global const int *from, global int *to) {}", c"", &[fixed]);
    gives! {
        InvalidValue => create!(clCreateBuffer(fixture.context, CL_MEM_IMMUTABLE_EXT, 4, null_mut()));
        InvalidOperation => enqueue!(clEnqueueWriteBuffer(queue, fixed, 1, 0, 4, host));
        InvalidOperation => enqueue!(clEnqueueFillBuffer(queue, fixed, bytes_of(&0), 4, 0, 4));
        InvalidOperation => enqueue!(clEnqueueCopyBuffer(queue, fixture.buffer(&[0]), fixed, 0, 0, 4));
        InvalidArgValue => clSetKernelArg(kernel, 1, 8, bytes_of(&fixed));
    }
    assert_eq!(fixture.read::<i32>(fixed, 1), [7]);
}

#[test]
fn mip_levels_are_written_read_and_blended() {
    let (fixture, format) = (Fixture::new(), [CL_R, CL_FLOAT]);
    let described = |mip_levels| Description { mip_levels, ..Description::new(CL_MEM_OBJECT_IMAGE2D, [4, 4, 1], 0, 0) };
    let image = |levels| create!(clCreateImage(fixture.context, 0, In(&format), In(&described(levels)), null_mut()));
    let (pyramid, out) = (image(3).unwrap(), fixture.buffer(&[0f32; 4]));
    let fill = |level: usize, side: usize, value: f32| {
        enqueue!(clEnqueueFillImage(
            fixture.queue,
            pyramid,
            list(&[value.to_bits(); 4]),
            In(&[0, 0, level]),
            In(&[side, side, 1])
        ))
    };
    gives! {
        InvalidImageDescriptor => image(4);
        InvalidMipLevel => fill(3, 1, 0.0);
        InvalidValue => fill(1, 4, 0.0);
        Ok => fill(0, 4, 10.0);
        Ok => fill(1, 2, 20.0);
    }
    let write = "kernel void k(write_only image2d_t image) { write_imagef(image, (int2)0, 2, (float4)40); }";
    let read = "kernel void k(read_only image2d_t image, global float *out, sampler_t sampler) {
        out[0] = read_imagef(image, sampler, (float2)0.9f, 0.25f).x;
        out[1] = read_imagef(image, sampler, (float2)0.9f, 9.0f).x;
        out[2] = read_imagef(image, sampler, (float2)0.1f, (float2)(0.5f, 0), (float2)(0, 0.25f)).x;
        out[3] = get_image_num_mip_levels(image);
    }";
    let properties = [CL_SAMPLER_MIP_FILTER_MODE.into(), CL_FILTER_LINEAR.into(), 0u64];
    let sampler = create!(clCreateSamplerWithProperties(fixture.context, list(&properties))).unwrap();
    let reader = fixture.kernel_with(read, c"", &[pyramid, out]);
    gives! {
        Ok => fixture.launch(fixture.kernel_with(write, c"", &[pyramid]), 1);
        Ok => clSetKernelArg(reader, 2, 8, bytes_of(&sampler));
        Ok => fixture.launch(reader, 1);
    }
    assert_eq!(fixture.read::<f32>(out, 4), [12.5, 40.0, 20.0, 3.0]);
}

#[test]
fn an_image_over_a_buffer_needs_what_the_query_says() {
    let (fixture, format, name) = (Fixture::new(), [CL_RGBA, CL_UNORM_INT8], CL_IMAGE_REQUIREMENTS_SIZE_EXT);
    let description = Description::new(CL_MEM_OBJECT_IMAGE3D, [3, 2, 2], 16, 0);
    let size =
        ask!(usize: clGetImageRequirementsInfoEXT(fixture.context, none(), 0, In(&format), In(&description), name));
    let over = |bytes: usize| {
        let description = Description { parent: fixture.buffer(&vec![0u8; bytes]), ..description };
        create!(clCreateImage(fixture.context, 0, In(&format), In(&description), null_mut()))
    };
    assert_eq!(size, 64);
    gives! {
        InvalidValue => try_query!(clGetImageRequirementsInfoEXT(fixture.context, none(), 0, none(), none(), name));
        InvalidImageSize => over(size - 1);
        Ok => over(size);
    }
}

#[test]
fn a_loader_of_the_second_version_asks_for_functions_by_name() {
    let platform = platform::the_platform();
    let address = |name: &CStr| unsafe { clIcdGetFunctionAddressForPlatformKHR(platform, Text(name.as_ptr())) };
    assert_eq!([c"clFinish", c"clNothing"].map(address), [clFinish as *const () as usize, 0]);
    gives! {
        InvalidPlatform => clIcdSetPlatformDispatchDataKHR(Raw::NULL, 1);
        Ok => clIcdSetPlatformDispatchDataKHR(platform, 0xDA7A);
    }
    let second_word = |handle: usize| unsafe { *(handle as *const usize).add(1) };
    assert_eq!([platform.0, Fixture::new().queue.0].map(second_word), [0xDA7A; 2]);
}

//! Buffers, images and shared memory.

use super::*;

#[test]
fn large_buffers_are_aligned_and_start_at_different_places_in_a_page() {
    let fixture = Fixture::new();
    let starts = [(); 3].map(|()| {
        let buffer = create!(clCreateBuffer(fixture.context, 0, 4 << 20, null_mut())).unwrap();
        create!(clEnqueueMapBuffer(fixture.queue, buffer, 1, CL_MAP_READ, 0, 1, 0, none(), nowhere())).unwrap() % 4096
    });
    assert!(starts.iter().all(|start| start % 128 == 0) && starts.iter().any(|&start| start != starts[0]));
}

#[test]
fn a_host_pointer_is_used_in_place_at_any_alignment() {
    let (fixture, mut host) = (Fixture::new(), [0u8; 10]);
    let buffer = create!(clCreateBuffer(fixture.context, CL_MEM_USE_HOST_PTR, 8, host.as_mut_ptr().add(1))).unwrap();
    assert_eq!(enqueue!(clEnqueueFillBuffer(fixture.queue, buffer, In([1u8, 2].as_ptr()), 2, 2, 6)), 0);
    assert_eq!(unsafe { clFinish(fixture.queue) }, 0);
    assert_eq!(host, [0, 0, 0, 1, 2, 1, 2, 1, 2, 0]);
}

#[test]
fn a_large_fill_and_copy_reach_exactly_their_bytes() {
    const LEN: usize = (3 << 20) + 5;
    let fixture = Fixture::new();
    let (a, b) = (fixture.buffer(&vec![0u32; LEN]), fixture.buffer(&vec![9u32; LEN]));
    let pattern = [7u32, 8];
    assert_eq!(enqueue!(clEnqueueFillBuffer(fixture.queue, a, In(pattern.as_ptr().cast()), 8, 8, (LEN - 3) * 4)), 0);
    assert_eq!(enqueue!(clEnqueueCopyBuffer(fixture.queue, a, b, 0, 0, LEN * 4)), 0);
    let expected = (0..LEN).map(|index| if (2..LEN - 1).contains(&index) { pattern[index % 2] } else { 0 });
    assert!(fixture.read::<u32>(b, LEN).into_iter().eq(expected));
}

#[test]
fn rectangles_may_interleave_but_not_overlap() {
    let fixture = Fixture::new();
    let buffer = fixture.buffer(&[1u8, 2, 3, 4, 5, 6, 7, 8]);
    let copy = |x| {
        let (from, to, region) = ([0; 3], [x, 0, 0], [2, 2, 1]);
        enqueue!(clEnqueueCopyBufferRect(fixture.queue, buffer, buffer, In(&from), In(&to), In(&region), 4, 0, 4, 0))
    };
    assert_eq!([copy(1), copy(2), copy(3)], [Code::MemCopyOverlap as i32, 0, Code::InvalidValue as i32]);
    assert_eq!(fixture.read::<u8>(buffer, 8), [1, 2, 1, 2, 5, 6, 5, 6]);
}

#[test]
fn a_sub_buffer_shares_bytes_and_cannot_widen_access() {
    let fixture = Fixture::new();
    let mut values: Vec<u8> = (0..=255).collect();
    let flags = CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_READ_ONLY | CL_MEM_READ_ONLY;
    let parent = create!(clCreateBuffer(fixture.context, flags, 256, values.as_mut_ptr())).unwrap();
    let part = |flags, region| create!(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, In(&region)));
    assert_eq!(part(CL_MEM_READ_WRITE, [0, 2]).err(), Some(Code::InvalidValue as i32));
    assert_eq!(part(0, [4, 2]).err(), Some(Code::MisalignedSubBufferOffset as i32));
    let child = part(0, [128, 2]).unwrap();
    assert_eq!(fixture.read::<u8>(child, 2), [128, 129]);
    let code = enqueue!(clEnqueueWriteBuffer(fixture.queue, child, 1, 0, 2, values.as_mut_ptr()));
    assert_eq!(code, Code::InvalidOperation as i32);
}

#[test]
fn an_array_of_1d_images_is_indexed_by_the_second_coordinate() {
    const R_UNSIGNED_INT8: [u32; 2] = [0x10B0, 0x10DA];
    let fixture = Fixture::new();
    let mut padded = [1u8, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0];
    let array =
        image::Description { array_size: 3, ..image::Description::new(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 0, 0], 0, 4) };
    let (format, host) = (In(&R_UNSIGNED_INT8), padded.as_mut_ptr());
    let image = create!(clCreateImage(fixture.context, CL_MEM_COPY_HOST_PTR, format, In(&array), host)).unwrap();
    let color = [300u32, 0, 0, 0];
    assert_eq!(
        enqueue!(clEnqueueFillImage(fixture.queue, image, In(color.as_ptr()), In(&[1, 1, 0]), In(&[1, 2, 1]))),
        0
    );
    let mut seen = [0u8; 6];
    let (origin, region) = ([0; 3], [2, 3, 1]);
    assert_eq!(
        enqueue!(clEnqueueReadImage(fixture.queue, image, 1, In(&origin), In(&region), 0, 0, seen.as_mut_ptr())),
        0
    );
    assert_eq!(seen, [1, 2, 3, 255, 5, 255]);
}

#[test]
fn shared_memory_is_bounded_by_its_allocation() {
    let fixture = Fixture::new();
    let start = unsafe { clSVMAlloc(fixture.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0) } as *mut u8;
    let fill = |size| enqueue!(clEnqueueSVMMemFill(fixture.queue, start, In(&9), 1, size));
    assert_eq!([fill(17), fill(16)], [Code::InvalidValue as i32, 0]);
    assert_eq!(unsafe { (clFinish(fixture.queue), *start.add(15)) }, (0, 9));
}

#[test]
fn unified_memory_knows_its_type_and_a_blocking_free_waits_for_released_queues() {
    let fixture = Fixture::new();
    let start = create!(clDeviceMemAllocINTEL(fixture.context, fixture.device, none(), 16, 0)).unwrap();
    let ask = |address, name| query!(clGetMemAllocInfoINTEL(fixture.context, address, name));
    assert_eq!(ask(start + 15, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_DEVICE_INTEL.to_ne_bytes());
    assert_eq!(ask(start + 15, CL_MEM_ALLOC_BASE_PTR_INTEL), start.to_ne_bytes());
    assert_eq!(ask(start + 16, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL.to_ne_bytes());

    let (gate, mut seen) = (create!(clCreateUserEvent(fixture.context)).unwrap(), [0u8; 16]);
    unsafe {
        assert_eq!(clEnqueueMemsetINTEL(fixture.queue, start as *mut u8, 7, 16, 1, In(&gate), nowhere()), 0);
    }
    assert_eq!(enqueue!(clEnqueueMemcpyINTEL(fixture.queue, 0, seen.as_mut_ptr(), start as *mut u8, 16)), 0);
    assert_eq!(unsafe { [clReleaseCommandQueue(fixture.queue), clMemFreeINTEL(fixture.context, start + 1)] }, [0, -30]);
    let opener = std::thread::spawn(move || unsafe { clSetUserEventStatus(gate, 0) });
    assert_eq!((unsafe { clMemBlockingFreeINTEL(fixture.context, start) }, seen), (0, [7; 16]));
    assert_eq!(opener.join().unwrap(), 0);
    assert_eq!(ask(start, CL_MEM_ALLOC_SIZE_INTEL), 0usize.to_ne_bytes());
}

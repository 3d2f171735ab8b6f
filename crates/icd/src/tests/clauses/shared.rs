//! Shared virtual memory, and unified shared memory.

use super::*;

#[test]
fn shared_memory_is_copied_mapped_migrated_and_freed() {
    extern "C" fn free(_: Raw<Queue>, count: u32, _: *mut usize, data: UserData) {
        leave(data, count as i32);
    }
    let (Fixture { context, queue, .. }, mut host, (freed, data)) = (Fixture::new(), [1u8, 2, 3, 4], note());
    let allocate = |flags, size, alignment| unsafe { clSVMAlloc(context, flags, size, alignment) };
    assert_eq!([allocate(CL_MEM_SVM_ATOMICS, 8, 0), allocate(0, 0, 0), allocate(0, 8, 3)], [0; 3]);
    let (address, other, host) = (allocate(0, 8, 0), allocate(0, 8, 0), host.as_mut_ptr());
    let start = address as *mut u8;
    gives! {
        Ok => enqueue!(clEnqueueSVMMemcpy(queue, 0, start, host, 4));
        Ok => enqueue!(clEnqueueSVMMemcpy(queue, 0, start, host, 0));
        Ok => enqueue!(clEnqueueSVMMemFill(queue, start, bytes_of(&0), 4, 0));
        MemCopyOverlap => enqueue!(clEnqueueSVMMemcpy(queue, 0, start, start.add(1), 4));
        InvalidValue => enqueue!(clEnqueueSVMMemcpy(queue, 0, null_mut(), host, 0));
        InvalidValue => enqueue!(clEnqueueSVMMemFill(queue, null_mut(), bytes_of(&0), 4, 0));
        InvalidValue => enqueue!(clEnqueueSVMMemFill(queue, start.add(2), bytes_of(&0), 4, 4));
        InvalidValue => enqueue!(clEnqueueSVMMap(queue, 1, CL_MAP_READ, address, 0));
        Ok => enqueue!(clEnqueueSVMMap(queue, 1, CL_MAP_READ, address, 8));
    }
    assert_eq!(unsafe { *start.add(3) }, 4);
    unsafe { clSVMFree(context, other) };
    gives! {
        Ok => enqueue!(clEnqueueSVMUnmap(queue, address));
        InvalidValue => enqueue!(clEnqueueSVMUnmap(queue, 0));
        Ok => enqueue!(clEnqueueSVMMigrateMem(queue, 1, In(&address), In(&8), 0));
        InvalidValue => enqueue!(clEnqueueSVMMigrateMem(queue, 1, In(&address), In(&9), 0));
        InvalidValue => enqueue!(clEnqueueSVMMigrateMem(queue, 1, In(&other), In(&1), 0));
        InvalidValue => enqueue!(clEnqueueSVMFree(queue, 1, none(), None, NO_DATA));
        Ok => enqueue!(clEnqueueSVMFree(queue, 1, In(&host.addr()), Some(free), data));
        Ok => enqueue!(clEnqueueSVMFree(queue, 1, In(&address), None, NO_DATA));
        Ok => clFinish(queue);
        InvalidValue => enqueue!(clEnqueueSVMMigrateMem(queue, 1, In(&address), In(&8), 0));
    }
    assert_eq!(freed.load(SeqCst), 1);
}

#[test]
fn unified_memory_checks_its_arguments() {
    let Fixture { context, device, queue, .. } = Fixture::new();
    let address = create!(clSharedMemAllocINTEL(context, device, none(), 8, 0)).unwrap();
    gives! {
        Ok => create!(clHostMemAllocINTEL(context, none(), 8, 0));
        InvalidBufferSize => create!(clHostMemAllocINTEL(context, none(), 0, 0));
        InvalidValue => create!(clHostMemAllocINTEL(context, none(), 8, 3));
        InvalidProperty => create!(clSharedMemAllocINTEL(context, device, list(&[1, 0, 0]), 8, 0));
        InvalidDevice => create!(clDeviceMemAllocINTEL(context, Raw::NULL, none(), 8, 0));
        InvalidBufferSize => create!(clDeviceMemAllocINTEL(context, device, none(), 0, 0));
        InvalidValue => clMemFreeINTEL(context, address + 1);
        InvalidValue => clMemBlockingFreeINTEL(context, address + 1);
        InvalidValue => try_query!(clGetMemAllocInfoINTEL(context, address, 0));
        InvalidValue => enqueue!(clEnqueueMemsetINTEL(queue, null_mut(), 0, 8));
        MemCopyOverlap => enqueue!(clEnqueueMemcpyINTEL(queue, 1, address as *mut u8, (address + 1) as *mut u8, 4));
        Ok => enqueue!(clEnqueueMemFillINTEL(queue, address as *mut u8, bytes_of(&7), 4, 8));
        InvalidValue => enqueue!(clEnqueueMemFillINTEL(queue, address as *mut u8, bytes_of(&7), 4, 6));
        Ok => enqueue!(clEnqueueMigrateMemINTEL(queue, address, 8, 0));
        InvalidValue => enqueue!(clEnqueueMigrateMemINTEL(queue, address, 8, 4));
        Ok => enqueue!(clEnqueueMemAdviseINTEL(queue, address, 8, 0));
        InvalidValue => enqueue!(clEnqueueMemAdviseINTEL(queue, address, 8, 1));
        Ok => clFinish(queue);
    }
    assert_eq!(unsafe { *(address as *const [i32; 2]) }, [7; 2]);
}

//! Command buffers.

use super::*;
use crate::api::mutable_command::{Change, Setting};

const SCALE: &str = "kernel void k(global int *x, int by) { x[get_global_id(0)] *= by; }";

/// Records on the buffer's only queue, with no properties and no sync-points.
macro_rules! record {
    ($function:ident($commands:expr $(, $argument:expr)*)) => {
        unsafe { $function($commands, Raw::NULL, none(), $($argument,)* 0, none(), nowhere(), nowhere()) }
    };
}

macro_rules! record_pocl {
    ($function:ident($commands:expr $(, $argument:expr)*)) => {
        unsafe { $function($commands, Raw::NULL, $($argument,)* 0, none(), nowhere(), nowhere()) }
    };
}

fn command_buffer(fixture: &Fixture, flags: u64) -> Raw<CommandBuffer> {
    create!(clCreateCommandBufferKHR(1, In(&fixture.queue), list(&[CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0]))).unwrap()
}

fn record_launch(commands: Raw<CommandBuffer>, kernel: Raw<Kernel>, handle: Out<Raw<MutableCommand>>) -> i32 {
    unsafe {
        clCommandNDRangeKernelKHR(
            commands,
            Raw::NULL,
            none(),
            kernel,
            1,
            none(),
            In(&2),
            none(),
            0,
            none(),
            nowhere(),
            handle,
        )
    }
}

#[test]
fn a_replay_has_the_arguments_of_the_recording() {
    let fixture = Fixture::new();
    let (commands, x) = (command_buffer(&fixture, 0), fixture.buffer(&[0; 4]));
    let kernel = fixture.kernel_with(SCALE, c"", &[x]);
    gives! {
        Ok => record!(clCommandCopyBufferKHR(commands, x, x, 0, 8, 8));
        Ok => record!(clCommandFillBufferKHR(commands, x, bytes_of(&3), 4, 0, 8));
        InvalidKernelArgs => record_launch(commands, kernel, nowhere());
        Ok => clSetKernelArg(kernel, 1, 4, bytes_of(&5));
        Ok => record_launch(commands, kernel, nowhere());
        Ok => clSetKernelArg(kernel, 1, 4, bytes_of(&7));
        InvalidOperation => enqueue!(clEnqueueCommandBufferKHR(0, none(), commands));
        Ok => clFinalizeCommandBufferKHR(commands);
        InvalidOperation => clFinalizeCommandBufferKHR(commands);
        InvalidOperation => record!(clCommandBarrierWithWaitListKHR(commands));
        InvalidOperation => clUpdateMutableCommandsKHR(commands, 0, none(), none());
        Ok => enqueue!(clEnqueueCommandBufferKHR(0, none(), commands));
    }
    assert_eq!(fixture.read::<i32>(x, 4), [15, 15, 0, 0]);
    gives!(Ok => enqueue!(clEnqueueCommandBufferKHR(0, none(), commands)); Ok => clReleaseCommandBufferKHR(commands););
    assert_eq!(fixture.read::<i32>(x, 4), [15; 4]);
}

#[test]
fn an_update_is_whole_or_nothing_and_a_remapped_copy_is_its_own() {
    let (fixture, mut command, mut twin) = (Fixture::new(), Raw::NULL, Raw::NULL);
    let (commands, x) = (command_buffer(&fixture, CL_COMMAND_BUFFER_MUTABLE_KHR), fixture.buffer(&[1; 4]));
    gives!(Ok => record_launch(commands, fixture.kernel_with(SCALE, c"", &[x]), Out(&mut command)); Ok => clFinalizeCommandBufferKHR(commands););
    let state = || ask!(u32: clGetCommandBufferInfoKHR(commands, CL_COMMAND_BUFFER_STATE_KHR));
    let update = |commands, command, by: i32, local: usize| {
        let (by, sizes) = (Setting { which: 1, size: 4, value: bytes_of(&by) }, [none(), In(&4), In(&local)]);
        let change = Change { command, counts: [1, 0, 0], dimensions: 0, settings: [In(&by), none(), none()], sizes };
        unsafe { clUpdateMutableCommandsKHR(commands, 1, In(&0), In(&In(&change))) }
    };
    gives!(InvalidWorkGroupSize => update(commands, command, 2, 3););
    assert_eq!(state(), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
    gives!(Ok => update(commands, command, 2, 2););
    assert_eq!(state(), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    assert_eq!(ask!(usize: clGetMutableCommandInfoKHR(command, CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR)), 4);
    let copy =
        create!(clRemapCommandBufferKHR(commands, 0, 1, In(&fixture.queue), 1, In(&command), Out(&mut twin))).unwrap();
    gives! {
        InvalidMutableCommand => update(copy, command, 5, 2);
        Ok => update(copy, twin, 5, 2);
        Ok => enqueue!(clEnqueueCommandBufferKHR(0, none(), commands));
        Ok => enqueue!(clEnqueueCommandBufferKHR(0, none(), copy));
    }
    assert_eq!(fixture.read::<i32>(x, 4), [10; 4]);
}

#[test]
fn several_queues_take_part_as_one_command_each() {
    let (fixture, mut point) = (Fixture::new(), 0);
    let second = create!(clCreateCommandQueue(fixture.context, fixture.device, 0)).unwrap();
    let (commands, x) = (
        create!(clCreateCommandBufferKHR(2, list(&[second, fixture.queue]), none())).unwrap(),
        fixture.buffer(&[0; 2]),
    );
    gives! {
        InvalidCommandQueue => record!(clCommandBarrierWithWaitListKHR(commands));
        Ok => clCommandFillBufferKHR(commands, second, none(), x, bytes_of(&9), 4, 0, 4, 0, none(), Out(&mut point), nowhere());
        InvalidSyncPointWaitList => clCommandCopyBufferKHR(commands, second, none(), x, x, 0, 4, 4, 1, In(&7), nowhere(), nowhere());
        Ok => clCommandCopyBufferKHR(commands, fixture.queue, none(), x, x, 0, 4, 4, 1, In(&point), nowhere(), nowhere());
        Ok => clFinalizeCommandBufferKHR(commands);
        Ok => enqueue!(clEnqueueCommandBufferKHR(0, none(), commands));
    }
    assert_eq!(fixture.read::<i32>(x, 2), [9, 9]);
}

#[test]
fn transfers_with_the_host_and_boxes_of_shared_memory_are_recorded() {
    let (fixture, mut from, mut to) = (Fixture::new(), [1u8, 2, 3, 4], [0u8; 8]);
    let (commands, x, origin) = (command_buffer(&fixture, 0), fixture.buffer(&[0u8; 4]), In(&[0; 3]));
    let (source, target) = (from.as_mut_ptr(), to.as_mut_ptr());
    gives! {
        Ok => record_pocl!(clCommandWriteBufferPOCL(commands, x, 0, 4, source));
        Ok => record_pocl!(clCommandSVMMemfillRectPOCL(commands, target, In(&[3, 0, 0]), In(&[1, 2, 1]), 4, 0, bytes_of(&9u8), 1));
        Ok => record_pocl!(clCommandSVMMemcpyRectPOCL(commands, target, source, origin, origin, In(&[2, 2, 1]), 4, 0, 2, 0));
        Ok => record_pocl!(clCommandReadBufferPOCL(commands, x, 3, 1, target.wrapping_add(2)));
        Ok => clFinalizeCommandBufferKHR(commands);
        Ok => enqueue!(clEnqueueCommandBufferKHR(0, none(), commands));
        Ok => clFinish(fixture.queue);
    }
    assert_eq!(to, [1, 2, 4, 9, 3, 4, 0, 9]);
}

#[test]
fn each_call_checks_its_objects() {
    let fixture = Fixture::new();
    let (open, mem, at, host) = (command_buffer(&fixture, 0), Raw::NULL, In(&[1; 3]), null_mut());
    gives! {
        InvalidValue => create!(clCreateCommandBufferKHR(0, none(), none()));
        InvalidValue => create!(clRemapCommandBufferKHR(open, 0, 0, none(), 0, none(), nowhere()));
        InvalidCommandBuffer => clRetainCommandBufferKHR(Raw::NULL);
        InvalidCommandBuffer => clReleaseCommandBufferKHR(Raw::NULL);
        InvalidValue => try_query!(clGetCommandBufferInfoKHR(open, 0));
        InvalidMutableCommand => try_query!(clGetMutableCommandInfoKHR(Raw::NULL, 0));
        InvalidKernel => record!(clCommandNDRangeKernelKHR(open, Raw::NULL, 1, none(), none(), none()));
        InvalidMemObject => record!(clCommandFillBufferKHR(open, mem, none(), 1, 0, 1));
        InvalidMemObject => record!(clCommandFillImageKHR(open, mem, none(), at, at));
        InvalidMemObject => record!(clCommandCopyImageKHR(open, mem, mem, at, at, at));
        InvalidMemObject => record!(clCommandCopyBufferToImageKHR(open, mem, mem, 0, at, at));
        InvalidMemObject => record!(clCommandCopyImageToBufferKHR(open, mem, mem, at, at, 0));
        InvalidMemObject => record!(clCommandCopyBufferRectKHR(open, mem, mem, at, at, at, 0, 0, 0, 0));
        InvalidValue => record!(clCommandSVMMemcpyKHR(open, host, host, 1));
        InvalidValue => record!(clCommandSVMMemFillKHR(open, host, none(), 1, 1));
        InvalidValue => record_pocl!(clCommandSVMMemcpyPOCL(open, host, host, 1));
        InvalidValue => record_pocl!(clCommandSVMMemfillPOCL(open, host, 1, none(), 1));
        InvalidValue => record_pocl!(clCommandSVMMemfillRectPOCL(open, host, at, at, 0, 0, none(), 1));
        InvalidValue => record_pocl!(clCommandSVMMemcpyRectPOCL(open, host, host, at, at, at, 0, 0, 0, 0));
        InvalidMemObject => record_pocl!(clCommandReadBufferPOCL(open, mem, 0, 1, host));
        InvalidMemObject => record_pocl!(clCommandWriteBufferPOCL(open, mem, 0, 1, host));
        InvalidMemObject => record_pocl!(clCommandReadImagePOCL(open, mem, at, at, 0, 0, host));
        InvalidMemObject => record_pocl!(clCommandWriteImagePOCL(open, mem, at, at, 0, 0, host));
        InvalidMemObject => record_pocl!(clCommandReadBufferRectPOCL(open, mem, at, at, at, 0, 0, 0, 0, host));
        InvalidMemObject => record_pocl!(clCommandWriteBufferRectPOCL(open, mem, at, at, at, 0, 0, 0, 0, host));
        InvalidValue => enqueue!(clEnqueueSVMMemFillRectPOCL(fixture.queue, host, at, at, 0, 0, none(), 1, 1));
        InvalidValue => enqueue!(clEnqueueSVMMemcpyRectPOCL(fixture.queue, 0, host, host, at, at, at, 0, 0, 0, 0));
    }
}

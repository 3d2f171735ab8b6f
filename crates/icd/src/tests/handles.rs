//! Handles, their lifetimes, and the dispatch table.

use std::sync::atomic::{AtomicU32, Ordering};

use super::*;

#[test]
fn a_handle_leads_to_the_table_that_the_loader_expects() {
    let fixture = Fixture::new();
    let table = unsafe { *(fixture.queue.0 as *const &[usize; 150]) };
    assert_eq!(size_of::<Dispatch>(), size_of_val(table));
    // The tag of version 2.0 of `cl_khr_icd` stands in for a call that loaders never pass on.
    assert_eq!(&table[0].to_be_bytes(), b"OPENCL31");
    // Positions in `cl_icd_dispatch`.
    let entries = [
        (1, clGetPlatformInfo as *const ()),
        (59, clEnqueueNDRangeKernel as *const ()),
        (81, clSetEventCallback as *const ()),
        (123, clCreateCommandQueueWithProperties as *const ()),
        (148, clSetContextDestructorCallback as *const ()),
    ];
    for (index, function) in entries {
        assert_eq!(table[index], function as usize, "entry {index}");
    }
}

#[test]
fn null_wrong_and_released_handles_give_their_codes() {
    let fixture = Fixture::new();
    let buffer = fixture.buffer(&[0u8]);
    for address in [0, 8, fixture.queue.0, buffer.0 + 8] {
        assert_eq!(unsafe { clRetainMemObject(Raw::at(address)) }, Code::InvalidMemObject as i32);
    }
    assert_eq!(unsafe { clFinish(Raw::at(buffer.0)) }, Code::InvalidCommandQueue as i32);
    assert_eq!(unsafe { [clRetainMemObject(buffer), clReleaseMemObject(buffer), clReleaseMemObject(buffer)] }, [0; 3]);
    assert_eq!(unsafe { clReleaseMemObject(buffer) }, Code::InvalidMemObject as i32);
}

#[test]
fn objects_outlive_their_release_while_a_command_needs_them() {
    static ENDED: AtomicU32 = AtomicU32::new(0);
    extern "C" fn count<T>(_: Raw<T>, _: UserData) {
        ENDED.fetch_add(1, Ordering::SeqCst);
    }
    let fixture = Fixture::new();
    let (buffer, gate) = (fixture.buffer(&[5u8, 6]), create!(clCreateUserEvent(fixture.context)).unwrap());
    let (mut seen, mut read) = ([0u8; 2], Raw::NULL);
    unsafe {
        assert_eq!(clSetMemObjectDestructorCallback(buffer, Some(count), NO_DATA), 0);
        assert_eq!(
            clEnqueueReadBuffer(fixture.queue, buffer, 0, 0, 2, seen.as_mut_ptr(), 1, In(&gate), Out(&mut read)),
            0
        );
        assert_eq!(
            [clReleaseContext(fixture.context), clReleaseCommandQueue(fixture.queue), clReleaseMemObject(buffer)],
            [0; 3]
        );
        assert_eq!(ENDED.load(Ordering::SeqCst), 0);
        assert_eq!([clSetUserEventStatus(gate, 0), clWaitForEvents(1, In(&read))], [0; 2]);
    }
    assert_eq!((seen, ENDED.load(Ordering::SeqCst)), ([5, 6], 1));
    assert_eq!(query!(clGetEventInfo(read, CL_EVENT_CONTEXT)), fixture.context.0.to_ne_bytes());
}

#[test]
fn a_failed_call_explains_itself_to_the_contexts_callback() {
    let fixture = Fixture::new();
    let (buffer, mut host) = (fixture.buffer(&[0u8; 8]), [0u8; 8]);
    assert_eq!(
        enqueue!(clEnqueueReadBuffer(fixture.queue, buffer, 1, 4, 8, host.as_mut_ptr())),
        Code::InvalidValue as i32
    );
    assert_eq!(
        fixture.last_sentence(),
        "clEnqueueReadBuffer: CL_INVALID_VALUE: bytes 4..12 are outside the object's 8"
    );
    assert_eq!(create!(clCreateFromGLBuffer(fixture.context, 0, 1)), Err(Code::InvalidOperation as i32));
}

#[test]
fn a_short_place_for_an_answer_is_refused_and_left_alone() {
    let (fixture, mut place) = (Fixture::new(), [0xaau8; 4]);
    let code = unsafe { clGetDeviceInfo(fixture.device, CL_DEVICE_TYPE, 4, Out(place.as_mut_ptr()), nowhere()) };
    assert_eq!((code, place), (Code::InvalidValue as i32, [0xaa; 4]));
    assert!(query!(clGetDeviceInfo(fixture.device, CL_DEVICE_VERSION)).starts_with(b"OpenCL 3.1 "));
}

#[test]
#[cfg(unix)]
fn a_child_of_fork_runs_commands() {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(child: i32, status: *mut i32, options: i32) -> i32;
        fn alarm(seconds: u32) -> u32;
        fn _exit(code: i32) -> !;
    }
    // Another test's thread could hold a lock at the fork, so this one gets a process of its own.
    if std::env::var_os("LANECL_TEST_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone.arg("a_child_of_fork_runs_commands").env("LANECL_TEST_ALONE", "1").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        return;
    }
    let fixture = Fixture::new();
    let values = vec![3u32; 4 << 20];
    let buffer = fixture.buffer(&values);
    assert!(fixture.read::<u32>(buffer, values.len()) == values);
    let mut status = -1;
    match unsafe { fork() } {
        0 => unsafe {
            alarm(60);
            _exit((fixture.read::<u32>(buffer, values.len()) != values).into())
        },
        child => assert_eq!((unsafe { waitpid(child, &mut status, 0) }, status), (child, 0)),
    }
}

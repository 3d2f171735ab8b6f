//! Scopes, recordings, futures, pipes and linking.

use std::sync::Arc;
use std::task::{Context, Poll, Wake};

use lanecl::{Command, Device, Kind, Source, args};

use crate::{fails, kernel};

const SLOW: &str = "for (int round = 0; round < 2000; round++) x[i] = x[i] * 3 + 1;";

fn slow_result() -> u32 {
    (0..2000).fold(0u32, |x, _| x.wrapping_mul(3).wrapping_add(1))
}

#[test]
fn a_scope_waits_even_after_a_panic_or_a_forgotten_event() {
    let device = Device::new();
    let (slow, mut x) = (kernel(&device, "global uint *x", SLOW), vec![0u32; 1 << 16]);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        device.scope(|scope| -> lanecl::Result<()> {
            std::mem::forget(scope.enqueue(slow.command(1 << 16, args![&mut x]))?);
            std::panic::resume_unwind(Box::new(()))
        })
    }));
    assert!(outcome.is_err() && x == vec![slow_result(); 1 << 16]);
}

#[test]
fn a_scope_gives_the_fault_that_nobody_asked_for() -> lanecl::Result<()> {
    let device = Device::new();
    let (overrun, buffer, mut out) =
        (kernel(&device, "global int *x", "x[i + 1] = 1;"), device.buffer::<i32>(2)?, [9; 2]);
    let outcome = device.scope(|scope| {
        drop(scope.enqueue(overrun.command(2, args![&buffer]))?);
        scope.enqueue(Command::read(&buffer, &mut out)).map(drop)
    });
    assert_eq!((outcome.unwrap_err().findings()[0].kind, out), (Kind::OutOfBounds, [0, 1]));
    Ok(())
}

#[test]
fn an_event_wakes_the_task_that_awaits_it() -> lanecl::Result<()> {
    struct Unpark(std::thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let device = Device::new();
    let (slow, x) = (kernel(&device, "global uint *x", SLOW), device.buffer::<u32>(1 << 16)?);
    let mut task = std::pin::pin!(async {
        slow.enqueue(x.len(), args![&x], &[])?.await?;
        assert_eq!(x.map()?[0], slow_result());
        slow.enqueue(x.len() + 1, args![&x], &[])?.await
    });
    let waker = Arc::new(Unpark(std::thread::current())).into();
    loop {
        match task.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(outcome) => break fails(outcome, "out-of-bounds"),
            Poll::Pending => std::thread::park(),
        }
    }
    Ok(())
}

#[test]
fn a_recording_keeps_its_order_its_memory_and_its_findings() -> lanecl::Result<()> {
    let device = Device::new();
    let (step, x) = (kernel(&device, "global int *x, int y", "x[i] = 2 * x[i] + y;"), device.buffer::<i32>(1 << 16)?);
    let hidden = device.buffer_from(&[100])?;
    // SAFETY: each work-item has its own element.
    let launches = [1, 0].map(|y| unsafe { step.command(x.len(), args![&x, y]).unchecked() });
    let recording = device.record(launches.into_iter().chain([Command::copy(&hidden, x.slice(..1)?)]))?;
    drop(hidden);
    let events = [recording.replay().enqueue()?, device.queue().enqueue(recording.replay())?];
    assert_eq!(x.slice(..2)?.to_vec()?, [100, 10]);
    events.iter().try_for_each(|event| event.duration().map(drop))?;

    let faulty = device.record([step.command(x.len() + 1, args![&x, 0]), Command::fill(&x, 0)])?;
    fails(faulty.replay().run(), "out-of-bounds");
    fails(device.record([step.command(1, args![&x])]), "takes 2 arguments");
    fails(device.record([recording.replay()]), "cannot be recorded");
    fails(Device::new().record([Command::fill(&x, 0)]), "another device");
    device.record([])?.replay().run()
}

#[test]
fn a_kernel_with_larger_packets_stays_inside_the_pipe() -> lanecl::Result<()> {
    let device = Device::new();
    let put = kernel(&device, "write_only pipe long16 to", "long16 x = i; write_pipe(to, &x);");
    put.launch(4096, args![&device.pipe::<[i64; 16]>(4096)?])?;
    fails(put.launch(4096, args![&device.pipe::<u8>(4096)?]), "out-of-bounds");
    fails(device.pipe::<u8>(0), "0 packets");
    Ok(())
}

#[test]
fn a_linked_program_is_bounded_and_names_what_is_missing() -> lanecl::Result<()> {
    let device = Device::new();
    let main = device.compile("void set(global int *); kernel void k(global int *x) { set(x); }")?;
    let other = device.compile(Source::c_named("set.cl", "void set(global int *x) { x[1] = 1; }"))?;
    fails(device.link(&[&main, &other])?.kernel("k")?.launch(1, args![&mut [0]]), "x[1] = 1;");
    fails(device.link(&[&main]), "set");
    fails(device.compile("oops"), "error");
    Ok(())
}

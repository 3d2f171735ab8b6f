//! Launches that do not block, and launches from several threads.

use std::time::{Duration, Instant};

use lanecl::{Arg, Device, Kind, Range, args};

use crate::{fails, kernel};

#[test]
fn launches_on_one_buffer_run_in_order_and_a_read_waits_for_them() {
    let device = Device::new();
    let step = kernel(&device, "global uint *x, uint n", "x[i] = 3 * x[i] + n;");
    let x = device.buffer::<u32>(50_000).unwrap();
    for n in 0..40u32 {
        drop(step.enqueue(x.len(), args![&x, n], &[]).unwrap());
    }
    let expected = (0..40).fold(0u32, |x, n| x.wrapping_mul(3).wrapping_add(n));
    assert!(x.to_vec().unwrap().iter().all(|&x| x == expected));
}

#[test]
fn a_launch_waits_for_the_events_that_it_names() {
    let device = Device::new();
    let count = kernel(&device, "global volatile int *x, int n", "while (n--) *x += 1;");
    let (x, y) = (device.buffer::<i32>(1).unwrap(), device.buffer::<i32>(1).unwrap());
    let before = Instant::now();
    let long = count.enqueue(1, args![&x, 2_000_000], &[]).unwrap();
    count.enqueue(1, args![&y, 1], &[&long]).unwrap().wait().unwrap();
    assert!(long.is_done());
    assert!((Duration::from_nanos(1)..before.elapsed()).contains(&long.duration().unwrap()));
    fails(kernel(&Device::new(), "", "").enqueue(1, [], &[&long]), "belongs to another");
}

#[test]
fn a_launch_outlives_everything_that_made_it() {
    let device = Device::new();
    let (input, out) = (device.buffer_from(&vec![3; 100_000]).unwrap(), device.buffer::<i32>(1).unwrap());
    let sum = kernel(&device, "global int *out, global const int *in", "atomic_add(out, in[i]);");
    // SAFETY: there is an element of `input` for each work-item.
    let event = unsafe { sum.enqueue_unchecked(input.len(), args![&out, &input], &[]) }.unwrap();
    drop((input, sum, device, event));
    assert_eq!(out.to_vec().unwrap(), [300_000]);
}

#[test]
fn findings_come_from_the_event_and_spare_the_buffer() {
    let device = Device::new();
    let (add, x) = (kernel(&device, "global int *x", "x[i] += 1;"), device.buffer::<i32>(2).unwrap());
    let faulty = add.enqueue(3, args![&x], &[]).unwrap();
    let sound = add.enqueue(2, args![&x], &[&faulty]).unwrap();
    device.finish();
    assert!(faulty.is_done() && sound.is_done() && sound.wait().is_ok());
    for error in [faulty.wait().unwrap_err(), faulty.duration().unwrap_err()] {
        assert_eq!((error.code(), error.findings()[0].kind), (-5, Kind::OutOfBounds));
    }
    assert_eq!(x.to_vec().unwrap(), [2, 2]);
}

#[test]
fn enqueue_returns_while_the_kernel_runs_and_a_stopped_one_spares_its_buffer() {
    let device = Device::builder().time_limit(Duration::from_millis(50)).build();
    let (spin, x) = (kernel(&device, "global volatile int *x", "while (*x) {}"), device.buffer_from(&[1]).unwrap());
    let event = spin.enqueue(1, args![&x], &[]).unwrap();
    fails(event.wait(), "stopped at the time limit");
    fails(spin.enqueue(1, args![&[0]], &[&event]).unwrap().wait(), "stopped at the time limit");
    assert_eq!(x.to_vec().unwrap(), [1]);
}

#[test]
fn threads_share_one_kernel_and_one_buffer() {
    let body = "size_t me = get_local_id(0);
        scratch[me] = values[i];
        for (size_t rest = get_local_size(0) / 2; rest > 0; rest /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me < rest) scratch[me] += scratch[me + rest];
        }
        if (me == 0) sums[get_group_id(0)] += scratch[0];";
    let device = Device::new();
    let sum = kernel(&device, "global const int *values, global int *sums, local int *scratch", body);
    let (values, sums): (Vec<i32>, _) = ((0..6400).map(|i| i % 1001).collect(), device.buffer::<i32>(100).unwrap());
    let launch = || sum.launch(Range::new([6400]).local([64]), args![&values, &sums, Arg::local::<i32>(64)]).unwrap();
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..50).for_each(|_| launch())))));
    let expected: Vec<i32> = values.chunks(64).map(|group| 200 * group.iter().sum::<i32>()).collect();
    assert_eq!(sums.to_vec().unwrap(), expected);
}

//! The crate as its users see it.

use lanecl::{Arg, Device, Range};

const SUM: &str = "
kernel void sum(global const int *values, global int *sums, local int *scratch) {
    size_t me = get_local_id(0);
    scratch[me] = values[get_global_id(0)];
    for (size_t half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < half_size) scratch[me] += scratch[me + half_size];
    }
    if (me == 0) sums[get_group_id(0)] = scratch[0];
}";

#[test]
fn threads_share_one_kernel() {
    let device = Device::new();
    let kernel = device.build(SUM).unwrap().kernel("sum").unwrap();
    let check = |seed: i32| {
        let values: Vec<i32> = (0..64 * 100).map(|i| i * seed % 1001).collect();
        let (input, sums) = (device.buffer_from(&values).unwrap(), device.buffer::<i32>(100).unwrap());
        let args = [Arg::buffer(&input), Arg::buffer(&sums), Arg::local::<i32>(64)];
        // SAFETY: there is a value for each work-item, a sum for each group, and scratch for a group.
        unsafe { kernel.launch(Range::new([values.len()]).local([64]), &args) }.unwrap();
        assert_eq!(sums.to_vec().unwrap(), values.chunks(64).map(|group| group.iter().sum()).collect::<Vec<i32>>());
    };
    std::thread::scope(|scope| (1..5).for_each(|seed| drop(scope.spawn(move || check(seed)))));
}

#[test]
fn errors_say_what_is_wrong() {
    let device = Device::new();
    let error = device.build("kernel void k() { oops; }").unwrap_err();
    assert!(error.code() == -11 && error.to_string().contains(":1:19: error: "), "{error}");

    let kernel = device.build("kernel void k(global int *x) {}").unwrap().kernel("k").unwrap();
    let (own, foreign) = (device.buffer::<i32>(1).unwrap(), Device::new().buffer::<i32>(1).unwrap());
    // SAFETY: the kernel does nothing.
    let launch = |range, args: &[Arg]| unsafe { kernel.launch(range, args) }.unwrap_err().to_string();
    let range = Range::new([100]);
    assert!(launch(range, &[]).ends_with("kernel k takes 1 arguments, not 0"));
    assert!(launch(range, &[Arg::value(&1u64)]).ends_with("x) of kernel k: it takes a buffer or a pointer"));
    assert!(launch(range, &[Arg::buffer(&foreign)]).ends_with("belongs to another context"));
    assert!(launch(range.local([48]), &[Arg::buffer(&own)]).ends_with("local size 48 does not divide global size 100"));
}

#[test]
fn parts_of_a_buffer_are_read_and_written_within_its_bounds() {
    let device = Device::new();
    let buffer = device.buffer::<u16>(4).unwrap();
    buffer.write(1, &[7, 8]).unwrap();
    buffer.write(4, &[]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [0, 7, 8, 0]);
    assert!(buffer.read(3, &mut [0; 2]).is_err() && buffer.write(usize::MAX, &[1]).is_err());
    assert!(device.buffer::<u16>(0).is_err() && device.buffer::<u16>(usize::MAX).is_err());
}

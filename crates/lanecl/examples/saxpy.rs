//! Builds a kernel, runs it over a million elements, and checks the result on the host.

use lanecl::{Arg, Device, Range};

const SOURCE: &str = "
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}";

fn main() -> lanecl::Result<()> {
    // Small whole numbers, so that the result is exact whether or not the multiply and the add are fused.
    let (a, len) = (3.0f32, 1_000_000);
    let xs: Vec<f32> = (0..len).map(|i| (i % 1000) as f32).collect();
    let ys: Vec<f32> = (0..len).map(|i| (i % 7) as f32).collect();

    let device = Device::new();
    let saxpy = device.build(SOURCE)?.kernel("saxpy")?;
    let (x, y) = (device.buffer_from(&xs)?, device.buffer_from(&ys)?);
    // SAFETY: work-item `i` touches element `i`, and both buffers have `len` elements.
    unsafe { saxpy.launch(Range::new([len]), &[Arg::value(&a), Arg::buffer(&x), Arg::buffer(&y)]) }?;

    let result = y.to_vec()?;
    let expected: Vec<f32> = xs.iter().zip(&ys).map(|(x, y)| a * x + y).collect();
    assert!(result == expected, "the kernel's result differs from the host's");
    println!("saxpy on {} threads: all {len} results are right; y[999] = {}", device.compute_units(), result[999]);
    Ok(())
}

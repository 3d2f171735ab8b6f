//! Builds a kernel, runs it over a million elements, and checks the result on the host.

use lanecl::{Device, args};

const SOURCE: &str = "
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}";

fn main() -> lanecl::Result<()> {
    // Small whole numbers, so that the result is exact whether or not the multiply and the add are fused.
    let (a, len) = (3.0f32, 1_000_000);
    let x: Vec<f32> = (0..len).map(|i| (i % 1000) as f32).collect();
    let mut y: Vec<f32> = (0..len).map(|i| (i % 7) as f32).collect();
    let expected: Vec<f32> = x.iter().zip(&y).map(|(x, y)| a * x + y).collect();

    let device = Device::new();
    device.build(SOURCE)?.kernel("saxpy")?.launch(len, args![a, &x, &mut y])?;

    assert!(y == expected, "the kernel's result differs from the host's");
    println!("saxpy on {} threads: all {len} results are right; y[999] = {}", device.compute_units(), y[999]);
    Ok(())
}

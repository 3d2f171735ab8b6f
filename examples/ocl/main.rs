//! An ordinary program on the `ocl` crate: it transposes a matrix, and checks the result on the host.
//!
//! In this folder: `lanecl exec -- cargo run --example ocl`

use ocl::ProQue;

const SOURCE: &str = "
kernel void transpose(global const uint *in, global uint *out) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[x * get_global_size(1) + y] = in[y * get_global_size(0) + x];
}";

fn main() -> ocl::Result<()> {
    let (width, height) = (300, 200);
    let matrix: Vec<u32> = (0..width * height).collect();

    let queue = ProQue::builder().src(SOURCE).dims([width, height]).build()?;
    let input = queue.buffer_builder().copy_host_slice(&matrix).build()?;
    let output = queue.create_buffer::<u32>()?;
    let kernel = queue.kernel_builder("transpose").arg(&input).arg(&output).build()?;
    // SAFETY: both buffers have an element for each work-item.
    unsafe { kernel.enq() }?;
    let mut result = vec![0; matrix.len()];
    output.read(&mut result).enq()?;

    let expected: Vec<u32> = (0..width).flat_map(|x| (0..height).map(move |y| y * width + x)).collect();
    assert!(result == expected, "the kernel's result differs from the host's");
    println!("ocl on {}: all {} elements are right", queue.device().name()?, result.len());
    Ok(())
}

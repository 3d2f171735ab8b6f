//! Images and pipes, with expected values worked out from the specification.

mod support;

use lanecl_abi::Arg;
use lanecl_builtins::pipe;
use lanecl_ir::abi::ImageDescriptor;
use support::{buffer, build, run};

const CL_R: u32 = 0x10B0;
const CL_RG: u32 = 0x10B2;
const CL_BGRA: u32 = 0x10B6;
const CL_SRGBA: u32 = 0x10C1;
const CL_SNORM_INT8: u32 = 0x10D0;
const CL_UNORM_INT8: u32 = 0x10D2;
const CL_SIGNED_INT16: u32 = 0x10D8;
const CL_HALF_FLOAT: u32 = 0x10DD;
const CL_FLOAT: u32 = 0x10DE;

/// A square image with these rows.
fn image<Row>([channel_order, channel_type]: [u32; 2], rows: &mut [Row]) -> Arg<'static> {
    let (pixels, row_pitch, side) = (rows.as_mut_ptr() as u64, size_of::<Row>() as u64, rows.len() as u32);
    let shape = ImageDescriptor { width: side, height: side, depth: 1, array_size: 1, ..Default::default() };
    Arg::Image(ImageDescriptor { channel_order, channel_type, pixels, row_pitch, ..shape })
}

fn read(image: Arg, sampler: &str, places: &[[f32; 2]]) -> Vec<[f32; 4]> {
    let program = build(&format!(
        "kernel void k(read_only image2d_t image, global float2 *places, global float4 *colours) {{
            const sampler_t sampler = {sampler};
            colours[get_global_id(0)] = read_imagef(image, sampler, places[get_global_id(0)]);
        }}"
    ));
    let (mut places, mut colours) = (places.to_vec(), vec![[0.0; 4]; places.len()]);
    // SAFETY: each work-item touches its own place and colour, and the caller's image is alive.
    unsafe { run(&program, "k", places.len(), &[image, buffer(&mut places), buffer(&mut colours)]) };
    colours
}

#[test]
fn samplers_address_and_filter() {
    let mut rows = [[1f32, 2.0], [4.0, 8.0]];
    let image = image([CL_R, CL_FLOAT], &mut rows);
    let places = [[0.5, 0.5], [-0.25, 0.25], [1.25, 1.75], [0.0, 0.25]];
    for (addressing, filter, expected) in [
        ("CLAMP_TO_EDGE", "NEAREST", [8.0, 1.0, 8.0, 1.0]),
        ("CLAMP", "NEAREST", [8.0, 0.0, 0.0, 1.0]),
        ("REPEAT", "NEAREST", [8.0, 2.0, 4.0, 1.0]),
        ("MIRRORED_REPEAT", "NEAREST", [8.0, 1.0, 2.0, 1.0]),
        ("CLAMP_TO_EDGE", "LINEAR", [3.75, 1.0, 8.0, 1.0]),
        ("CLAMP", "LINEAR", [3.75, 0.0, 0.0, 0.5]),
        ("REPEAT", "LINEAR", [3.75, 2.0, 4.0, 1.5]),
        ("MIRRORED_REPEAT", "LINEAR", [3.75, 1.0, 2.0, 1.0]),
    ] {
        let sampler = format!("CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter}");
        assert_eq!(read(image, &sampler, &places), expected.map(|red| [red, 0.0, 0.0, 1.0]), "{sampler}");
    }
}

const UNADDRESSED: &str = "CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST";

#[test]
fn wild_coordinates_stay_inside_the_image() {
    let places = [[1e30, -1e30], [f32::NAN, f32::INFINITY]];
    assert_eq!(read(image([CL_R, CL_FLOAT], &mut [7f32]), UNADDRESSED, &places), [[7.0, 0.0, 0.0, 1.0]; 2]);
}

#[test]
fn formats_decode() {
    let colour =
        |format, mut pixel: [u8; 4]| read(image(format, std::slice::from_mut(&mut pixel)), UNADDRESSED, &[[0.5; 2]])[0];
    assert_eq!(colour([CL_BGRA, CL_UNORM_INT8], [255, 0, 0, 255]), [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(colour([CL_RG, CL_SNORM_INT8], [0x80, 127, 9, 9]), [-1.0, 1.0, 0.0, 1.0]);
    assert_eq!(colour([CL_RG, CL_HALF_FLOAT], [0x00, 0x38, 0x00, 0xc4]), [0.5, -4.0, 0.0, 1.0]);
    let [black, white, grey, alpha] = colour([CL_SRGBA, CL_UNORM_INT8], [0, 255, 128, 51]);
    assert_eq!([black, white], [0.0, 1.0]);
    assert!((grey - 0.215_860_5).abs() < 1e-6 && (alpha - 0.2).abs() < 1e-7, "{grey} {alpha}");
}

#[test]
fn writes_round_saturate_and_stay_inside() {
    let written = |format, suffix: &str, colour: &str| {
        let program = build(&format!(
            "kernel void k(write_only image2d_t image) {{
                write_image{suffix}(image, (int2)(get_global_id(0), 0), {colour});
            }}"
        ));
        let mut memory = [[9u8; 4]; 2];
        // SAFETY: the image is the first element, and writes outside it are dropped.
        unsafe { run(&program, "k", 2, &[image(format, &mut memory[..1])]) };
        assert_eq!(memory[1], [9; 4]);
        memory[0]
    };
    assert_eq!(written([CL_BGRA, CL_UNORM_INT8], "f", "(float4)(2, 0.5f, NAN, -1)"), [0, 128, 255, 0]);
    assert_eq!(written([CL_RG, CL_SNORM_INT8], "f", "(float4)(-1, -2, 0, 0)"), [0x81, 0x80, 9, 9]);
    assert_eq!(written([CL_RG, CL_SIGNED_INT16], "i", "(int4)(40000, -40000, 0, 0)"), [0xff, 0x7f, 0x00, 0x80]);
}

#[test]
fn a_pipe_fills_drains_and_wraps_around() {
    let program = build(
        "kernel void put(write_only pipe int p, global int *accepted) {
            int packet = get_global_id(0);
            accepted[packet] = write_pipe(p, &packet) == 0 ? packet : -1;
        }
        kernel void take(read_only pipe int p, global int *packets) {
            if (read_pipe(p, packets + get_global_id(0)) != 0) packets[get_global_id(0)] = -1;
        }",
    );
    let mut memory = vec![0u64; pipe::size(4, 10).unwrap().div_ceil(8)];
    for (word, bytes) in memory.iter_mut().zip(pipe::header(10).as_chunks().0) {
        *word = u64::from_ne_bytes(*bytes);
    }
    let mut transfer = |kernel, items| {
        let mut packets = vec![0i32; items];
        // SAFETY: each work-item touches its own element, and the pipe has the size that its header says.
        unsafe { run(&program, kernel, items, &[buffer(&mut memory), buffer(&mut packets)]) };
        packets.retain(|&packet| packet >= 0);
        packets.sort_unstable();
        packets
    };
    for (offered, fitting) in [(7, 7), (30, 10), (4, 4)] {
        let accepted = transfer("put", offered);
        assert_eq!(accepted.len(), fitting);
        assert_eq!(transfer("take", 20), accepted);
    }
}

const _: () = assert!(
    lanecl_abi::MAX_GROUP_SIZE <= lanecl_builtins::MAX_WORK_GROUP_SIZE as u64,
    "the collectives need a slot for each work-item that the JIT can launch"
);

//! Images and samplers in `lanecl run`.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use png::{BitDepth, ColorType};

use crate::LANECL;

const KERNELS: &str = "
kernel void shift(read_only image2d_t in, sampler_t s, float by, write_only image2d_t out) {
    int x = get_global_id(0);
    write_imagef(out, (int2)(x, 0), read_imagef(in, s, (float2)(x + 0.5f + by, 0.5f)));
}
kernel void first(read_only image2d_t in, global uint4 *out) { *out = read_imageui(in, (int2)(0)); }";

/// A folder with the kernels, and an `in.png` of two pixels.
fn folder(color: ColorType, depth: BitDepth, samples: &[u8]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), KERNELS).unwrap();
    let mut encoder = png::Encoder::new(File::create(folder.path().join("in.png")).unwrap(), 2, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(&[1, 2, 3, 4, 5, 6][..]);
    }
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    folder
}

fn run(folder: &Path, words: &str) -> Result<String, String> {
    let output =
        Command::new(LANECL).args(["run", "k.cl"]).args(words.split(' ')).current_dir(folder).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out) } else { Err(err) }
}

fn saved(folder: &Path, words: &str) -> Vec<u8> {
    run(folder, &format!("--kernel shift --global 2 in=in.png --save out=out.png {words}")).unwrap();
    let file = std::io::Cursor::new(std::fs::read(folder.join("out.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut samples).map(|_| samples).unwrap()
}

#[test]
fn each_kind_of_png_is_rgba() {
    for (color, depth, samples, expected) in [
        (ColorType::Grayscale, BitDepth::One, &[0x40][..], [0, 0, 0, 255, 255, 255, 255, 255]),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, &[1, 2, 3, 4], [1, 1, 1, 2, 3, 3, 3, 4]),
        (ColorType::Indexed, BitDepth::Eight, &[1, 0], [4, 5, 6, 255, 1, 2, 3, 255]),
        (ColorType::Rgb, BitDepth::Sixteen, &[1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6], [1, 2, 3, 255, 4, 5, 6, 255]),
    ] {
        assert_eq!(saved(folder(color, depth, samples).path(), "s=nearest by=0 out=blank:2x1"), expected, "{color:?}");
    }
}

#[test]
fn samplers_and_types_have_their_effect() {
    let folder = folder(ColorType::Rgba, BitDepth::Eight, &[10, 20, 30, 40, 30, 40, 50, 60]);
    let folder = folder.path();
    assert_eq!(saved(folder, "s=linear,clamp by=0.5 out=blank:2x1"), [20, 30, 40, 50, 15, 20, 25, 30]);
    assert_eq!(saved(folder, "s=clamp-to-edge by=1 out:float4=blank:2x1")[..4], [30, 30, 40, 40]);
    assert_eq!(
        run(folder, "--kernel first --global 1 in:uchar4=in.png out=zeros:1").unwrap(),
        "out = [(10, 20, 30, 40)]\n"
    );
    for (words, reason) in [
        ("in=k.cl s=linear out=blank:1x1", "cannot use k.cl"),
        ("in=in.png s=repeat out=blank:1x1", "must be normalized"),
        ("in=in.png s=cubic out=blank:1x1", "'cubic' is none of"),
        ("in=in.png s=linear out=blank:0x1", "1 to 16384 pixels"),
        ("in:int=in.png s=linear out=blank:1x1", "uchar4, ushort4 or float4"),
    ] {
        let error = run(folder, &format!("--kernel shift --global 1 by=0 {words}")).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

//! An image pipeline: finds the edges of a picture, checks them against plain Rust, and saves `edges.png`.
//!
//! `cargo run --example pipeline [PICTURE.png]`

use image::{GrayImage, Rgba, RgbaImage};
use lanecl::{Channel, Device, Local, Order, Range, Shape};

lanecl::include_kernels!("edges.cl", options = "-D BINS=256");
const BINS: usize = 256;
const GROUP: usize = 256;

struct Edges {
    strength: Vec<f32>,
    least: f32,
    picture: GrayImage,
}

fn find_edges(device: &Device, picture: &RgbaImage) -> lanecl::Result<Edges> {
    let (kernels, size) = (Kernels::new(device)?, [picture.width() as usize, picture.height() as usize]);
    let (shape, count) = (Shape::D2(size[0], size[1]), size[0] * size[1]);
    let plane = || device.image::<f32>(shape, Order::R, Channel::F32);
    let (colour, grey, halfway) = (device.image_from_picture(picture)?, plane()?, plane()?);
    let (strength, edges) = (device.buffer(count)?, device.image(shape, Order::R, Channel::Unorm8)?);

    let (queue, mut bins) = (device.queue(), [0; BINS]);
    let stages = [
        kernels.grey(size, &colour, &grey),
        kernels.blur(size, &grey, &halfway, [1, 0]),
        kernels.blur(size, &halfway, &grey, [0, 1]),
        kernels.gradient(size, &grey, &strength),
    ];
    let events = stages.into_iter().map(|stage| queue.enqueue(stage)).collect::<lanecl::Result<Vec<_>>>()?;
    let range = Range::new([count.next_multiple_of(GROUP)]).local([GROUP]);
    kernels.histogram(range, &strength, count as u32, Local(BINS), &mut bins).run()?;
    events.iter().try_for_each(lanecl::Event::wait)?;

    let least = strongest_tenth(&bins);
    kernels.threshold(size, &strength, least, &edges).run()?;
    Ok(Edges { strength: strength.to_vec()?, least, picture: edges.to_picture()? })
}

/// The strength that at most a tenth of the pixels reach.
fn strongest_tenth(bins: &[u32]) -> f32 {
    let above = |first: usize| bins[first..].iter().sum::<u32>();
    (0..BINS).find(|&first| 10 * above(first) <= above(0)).unwrap_or(BINS) as f32 / BINS as f32
}

/// The same gradient, straight from its definition.
fn expected_strength(picture: &RgbaImage, x: i64, y: i64) -> f32 {
    const TAPS: [(i64, f32); 5] = [(-2, 1.0), (-1, 4.0), (0, 6.0), (1, 4.0), (2, 1.0)];
    let inside =
        |x: i64, y: i64| (x.clamp(0, i64::from(picture.width()) - 1), y.clamp(0, i64::from(picture.height()) - 1));
    let grey = |(x, y): (i64, i64)| {
        let [r, g, b, _] = picture.get_pixel(x as u32, y as u32).0.map(f32::from);
        (0.25 * r + 0.625 * g + 0.125 * b) / 255.0
    };
    let blurred = |(x, y): (i64, i64)| {
        TAPS.iter().flat_map(|&(i, u)| TAPS.map(|(j, v)| u * v * grey(inside(x + i, y + j)))).sum::<f32>() / 256.0
    };
    let slope = |i: i64, j: i64| blurred(inside(x + i, y + j)) - blurred(inside(x - i, y - j));
    slope(1, 0).hypot(slope(0, 1))
}

fn check(picture: &RgbaImage, edges: &Edges) {
    for ((x, y, edge), &strength) in edges.picture.enumerate_pixels().zip(&edges.strength) {
        assert!((strength - expected_strength(picture, x.into(), y.into())).abs() < 1e-5, "at {x}, {y}");
        assert_eq!(edge.0, [if strength >= edges.least { 255 } else { 0 }], "at {x}, {y}");
    }
    assert!(10 * edges.picture.iter().filter(|&&value| value > 0).count() <= edges.strength.len());
}

fn rings(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| match (x * x + y * y).isqrt() / 40 % 2 {
        0 => Rgba([240, 200, x as u8, 255]),
        _ => Rgba([20, y as u8 / 4, 90, 255]),
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let picture = std::env::args_os().nth(1).map_or(Ok(rings(640, 480)), |path| image::open(path).map(Into::into))?;
    let edges = find_edges(&Device::new(), &picture)?;
    check(&picture, &edges);
    edges.picture.save("edges.png")?;
    println!("saved edges.png, with the pixels whose gradient is at least {:.3}", edges.least);
    Ok(())
}

#[test]
fn with_all_checks() -> lanecl::Result<()> {
    let picture = rings(101, 67);
    let edges = find_edges(&Device::checked(), &picture)?;
    check(&picture, &edges);
    assert!(edges.picture.contains(&255));
    Ok(())
}

//! Ray-marches a scene into an image, and saves it: `cargo run --example render [FILE.png]`.

use std::error::Error;

use lanecl::{Channel, Device, Order, Shape, Source, args};

const WIDTH: usize = 960;
const HEIGHT: usize = 540;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "render.png".into());

    let device = Device::new();
    let render = device.build(Source::c_named("render.cl", include_str!("render.cl")))?.kernel("render")?;
    let image = device.image::<u8>(Shape::D2(WIDTH, HEIGHT), Order::Rgba, Channel::Unorm8)?;
    let time = render.enqueue([WIDTH, HEIGHT], args![&image], &[])?.duration()?;

    let mut encoder = png::Encoder::new(std::fs::File::create(&path)?, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.to_vec()?)?;
    writer.finish()?;
    println!(
        "rendered {WIDTH} x {HEIGHT} pixels in {time:.1?} on {} threads: {}",
        device.compute_units(),
        path.display()
    );
    Ok(())
}

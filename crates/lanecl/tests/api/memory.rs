//! Buffers, images and samplers.

use lanecl::{Addressing, Channel, Device, Filter, Order, Profile, Sampler, Shape, args};

use crate::{fails, kernel};

#[test]
fn parts_of_a_buffer_are_read_and_written_within_its_bounds() {
    let device = Device::new();
    let buffer = device.buffer::<u16>(4).unwrap();
    buffer.write(1, &[7, 8]).unwrap();
    buffer.write(4, &[]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [0, 7, 8, 0]);
    fails(buffer.read(3, &mut [0; 2]), "2 elements from index 3 exceed the buffer's 4");
    fails(buffer.write(usize::MAX, &[1]), "exceed the buffer's 4");
    for len in [0, usize::MAX] {
        fails(device.buffer::<u16>(len), "CL_INVALID_BUFFER_SIZE");
    }
    fails(device.buffer::<()>(4), "CL_INVALID_BUFFER_SIZE");
}

#[test]
fn each_shape_has_its_pixels_in_rows() {
    for profile in [Profile::Cpu, Profile::Amd] {
        let device = Device::builder().profile(profile).build();
        for (shape, ty, at) in [
            (Shape::D1(24), "image1d_t", "(int)i"),
            (Shape::D2(6, 4), "image2d_t", "(int2)(i % 6, i / 6)"),
            (Shape::D1Array(6, 4), "image1d_array_t", "(int2)(i % 6, i / 6)"),
            (Shape::D3(2, 3, 4), "image3d_t", "(int4)(i % 2, i / 2 % 3, i / 6, 0)"),
            (Shape::D2Array(2, 3, 4), "image2d_array_t", "(int4)(i % 2, i / 2 % 3, i / 6, 0)"),
        ] {
            let input = device.image_from(shape, Order::R, Channel::I16, &Vec::from_iter(0..24i16)).unwrap();
            let out = device.image::<[i32; 2]>(shape, Order::Rg, Channel::I32).unwrap();
            let body = format!("write_imagei(out, {at}, (int4)(-read_imagei(in, {at}).x, i, 0, 0));");
            let negate = kernel(&device, &format!("read_only {ty} in, write_only {ty} out"), &body);
            negate.launch(24, args![&input, &out]).unwrap();
            assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..24).map(|i| [-i, i])), "{shape:?}");
        }
    }
}

#[test]
fn each_order_and_channel_means_what_it_says() {
    let device = Device::new();
    let read = kernel(&device, "read_only image1d_t image, global float4 *out", "*out = 255 * read_imagef(image, 0);");
    for (order, pixel, color) in [
        (Order::R, &[1u8][..], [1, 0, 0, 255]),
        (Order::A, &[1], [0, 0, 0, 1]),
        (Order::Rg, &[1, 2], [1, 2, 0, 255]),
        (Order::Ra, &[1, 2], [1, 0, 0, 2]),
        (Order::Rgba, &[1, 2, 3, 4], [1, 2, 3, 4]),
        (Order::Bgra, &[1, 2, 3, 4], [3, 2, 1, 4]),
        (Order::Argb, &[1, 2, 3, 4], [2, 3, 4, 1]),
        (Order::Abgr, &[1, 2, 3, 4], [4, 3, 2, 1]),
        (Order::Intensity, &[1], [1, 1, 1, 1]),
        (Order::Luminance, &[1], [1, 1, 1, 255]),
        (Order::Srgba, &[188, 0, 255, 4], [128, 0, 255, 4]),
        (Order::Sbgra, &[188, 0, 255, 4], [255, 0, 128, 4]),
    ] {
        let (image, mut out) = (device.image_from(Shape::D1(1), order, Channel::Unorm8, pixel).unwrap(), [0f32; 4]);
        read.launch(1, args![&image, &mut out]).unwrap();
        assert_eq!(out.map(|value| value.round() as u8), color, "{order:?}");
    }

    fn stored<T: lanecl::Pod>(channel: Channel, suffix: &str, value: &str) -> T {
        let device = Device::new();
        let image = device.image::<T>(Shape::D1(1), Order::R, channel).unwrap();
        let write = kernel(&device, "write_only image1d_t image", &format!("write_image{suffix}(image, 0, {value});"));
        write.launch(1, args![&image]).unwrap();
        image.to_vec().unwrap()[0]
    }
    let (one, low, high) = ("(float4)1", "(int4)INT_MIN", "(uint4)UINT_MAX");
    assert_eq!((stored(Channel::Snorm8, "f", one), stored(Channel::Snorm16, "f", one)), (i8::MAX, i16::MAX));
    assert_eq!((stored(Channel::Unorm16, "f", one), stored(Channel::F16, "f", one)), (u16::MAX, 0x3c00u16));
    assert_eq!((stored(Channel::I8, "i", low), stored(Channel::U8, "ui", high)), (i8::MIN, u8::MAX));
    assert_eq!((stored(Channel::U16, "ui", high), stored(Channel::U32, "ui", high)), (u16::MAX, u32::MAX));
}

#[test]
fn a_sampler_decides_what_lies_outside() {
    let device = Device::new();
    let image = device.image_from(Shape::D1(4), Order::R, Channel::F32, &[1f32, 2.0, 3.0, 4.0]).unwrap();
    let parameters = "read_only image1d_t image, sampler_t sampler, float at, global float *out";
    let read = kernel(&device, parameters, "*out = read_imagef(image, sampler, at).x;");
    let sample = |sampler: Sampler, at: f32| {
        let mut out = [0f32];
        read.launch(1, args![&image, sampler, at, &mut out]).map(|()| out[0])
    };
    let outside = |addressing| sample(Sampler::new(addressing, Filter::Nearest).normalized(), 1.375).unwrap();
    let modes = [Addressing::ClampToEdge, Addressing::Clamp, Addressing::Repeat, Addressing::MirroredRepeat];
    assert_eq!(modes.map(outside), [4.0, 0.0, 2.0, 3.0]);
    assert_eq!(sample(Sampler::new(Addressing::None, Filter::Linear), 1.75).unwrap(), 2.25);
    fails(sample(Sampler::new(Addressing::Repeat, Filter::Nearest), 0.0), "Repeat needs Sampler::normalized");
}

#[test]
fn a_bad_image_is_explained() {
    let (device, shape) = (Device::new(), Shape::D2(2, 2));
    fails(device.image::<f32>(shape, Order::Rgba, Channel::Unorm8), "it takes uchar4, which is [u8; 4], not f32");
    fails(device.image::<[u8; 2]>(shape, Order::Rgba, Channel::U8), "not [u8; 2]");
    fails(device.image::<()>(shape, Order::R, Channel::U8), "not () of 0 bytes");
    fails(device.image::<f32>(shape, Order::Bgra, Channel::F32), "Bgra of F32: an image of shape D2(2, 2) cannot");
    for shape in [Shape::D2(0, 2), Shape::D3(usize::MAX, usize::MAX, 2)] {
        fails(device.image::<u8>(shape, Order::R, Channel::U8), "CL_INVALID_IMAGE_SIZE");
    }
    let image = device.image::<f32>(shape, Order::Depth, Channel::F32).unwrap();
    fails(image.write(&[0.0; 3]), "the copy needs a slice of 16 bytes, not 12");
    fails(image.read(&mut [0.0; 5]), "the copy needs a slice of 16 bytes, not 20");
    fails(kernel(&device, "read_only image3d_t x", "").launch(1, args![&image]), "is an image2d_depth_t");
}

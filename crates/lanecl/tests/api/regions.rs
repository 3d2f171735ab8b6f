//! Ranges, boxes, sub-buffers and mappings.

use lanecl::{Channel, Command, Device, Order, Profile, Shape, args};

use crate::{fails, kernel};

#[test]
fn boxes_are_copied_between_buffers_and_images() -> lanecl::Result<()> {
    let device = Device::new();
    let numbers = device.buffer_from(&Vec::from_iter(0..24u16))?;
    let inner = numbers.rect([4, 3, 2], [1, 1, 0], [2, 2, 2])?;
    assert_eq!(inner.to_vec()?, [5, 6, 9, 10, 17, 18, 21, 22]);

    let image = device.image::<u16>(Shape::D2(3, 4), Order::R, Channel::U16)?;
    image.fill(99)?;
    image.region([1, 0], [2, 4])?.copy_from(&inner)?;
    image.region([0, 3], [3, 1])?.copy_from(numbers.slice(..=2)?)?;
    assert_eq!(image.to_vec()?, [99, 5, 6, 99, 9, 10, 99, 17, 18, 0, 1, 2]);

    fails(numbers.rect([4, 6], [3, 0], [2, 1]), "outside the shape");
    fails(numbers.rect([4, 7], [0, 6], [1, 1]), "outside the object");
    fails(numbers.rect([usize::MAX; 2], [0, 1], [1, 1]), "overflows");
    fails(image.region([0, 4], [1, 1]), "outside the image");
    fails(numbers.slice(25..), "exceed");
    fails(numbers.copy_from(&image), "the source has 24 bytes, and the target 48");
    fails(numbers.slice(1..3)?.copy_from(numbers.slice(2..4)?), "overlap");
    fails(numbers.copy_from(&Device::new().buffer::<u16>(24)?), "another device");
    numbers.slice(24..)?.fill(1)
}

#[test]
fn a_fill_takes_elements_of_any_size() -> lanecl::Result<()> {
    let x = Device::new().buffer::<[u8; 7]>(100_000)?;
    x.slice(1..99_999)?.fill(*b"pattern")?;
    let x = x.map()?;
    assert!(x[1..99_999].iter().all(|element| element == b"pattern"));
    assert_eq!([x[0], x[99_999]], [[0; 7]; 2]);
    Ok(())
}

#[test]
fn a_sub_buffer_bounds_a_kernel_and_takes_turns_with_its_parent() -> lanecl::Result<()> {
    let device = Device::new();
    let (whole, add) = (device.buffer::<i32>(1 << 20)?, kernel(&device, "global int *x", "x[i] = 2 * x[i] + 1;"));
    let part = whole.sub_buffer(32..34)?;
    let _events = [add.enqueue(whole.len(), args![&whole], &[])?, add.enqueue(2, args![&part], &[])?];
    fails(add.launch(3, args![&part]), "out-of-bounds");
    assert_eq!(whole.slice(31..35)?.to_vec()?, [1, 7, 7, 1]);
    _events.iter().try_for_each(lanecl::Event::wait)?;
    fails(whole.sub_buffer(1..), "multiple of 128");
    Ok(())
}

#[test]
fn a_mapping_keeps_commands_and_other_writers_away() -> lanecl::Result<()> {
    for device in [Device::checked(), Device::builder().profile(Profile::Nvidia).build()] {
        let (x, double) = (device.buffer_from(&[1; 256])?, kernel(&device, "global int *x", "x[i] *= 2;"));
        let (part, recorded) = (x.sub_buffer(..1)?, device.record([Command::fill(&x, 0)])?);
        let event = double.enqueue(256, args![&x], &[])?;
        let [first, second] = [x.map()?, x.map()?];
        assert_eq!((first[0], second[255]), (2, 2));
        drop(first);
        fails(double.launch(1, args![&part]), "is mapped");
        fails(recorded.replay().run(), "is mapped");
        fails(x.map_mut(), "already mapped");
        drop(second);

        let mut mapping = part.map_mut()?;
        mapping[0] += 5;
        fails(x.map(), "already mapped");
        drop(mapping);
        double.launch(2, args![&x])?;
        assert_eq!(x.map()?[..3], [14, 4, 2]);
        event.wait()?;
    }
    Ok(())
}

//! Images and samplers.

use image::Description;

use super::*;

const R_UNSIGNED_INT8: [u32; 2] = [CL_R, CL_UNSIGNED_INT8];
const RGBA_UNORM_INT8: [u32; 2] = [CL_RGBA, CL_UNORM_INT8];

/// An image of 4 by 2 bytes, from 0 to 7, whose rows the host has padded to 6.
fn small_image(fixture: &Fixture) -> Raw<Mem> {
    let (mut host, format) = ([0u8, 1, 2, 3, 9, 9, 4, 5, 6, 7, 9, 9], In(&R_UNSIGNED_INT8));
    create!(clCreateImage2D(fixture.context, CL_MEM_COPY_HOST_PTR, format, 4, 2, 6, host.as_mut_ptr())).unwrap()
}

#[test]
fn an_image_has_the_size_and_pitch_that_it_was_given() {
    let fixture = Fixture::new();
    let (context, format, image) = (fixture.context, In(&R_UNSIGNED_INT8), small_image(&fixture));
    let names = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ROW_PITCH, CL_IMAGE_SLICE_PITCH];
    assert_eq!(names.map(|name| ask!(usize: clGetImageInfo(image, name))), [4, 2, 0, 6, 0]);
    let (flat, mut count) = (Description::new(CL_MEM_OBJECT_IMAGE3D, [4, 4, 1], 0, 0), 0);
    gives! {
        InvalidImageSize => create!(clCreateImage2D(context, 0, format, 0, 2, 0, null_mut()));
        InvalidImageFormatDescriptor => create!(clCreateImage2D(context, 0, none(), 4, 2, 0, null_mut()));
        InvalidImageSize => create!(clCreateImage3D(context, 0, format, 4, 4, 1, 0, 0, null_mut()));
        Ok => create!(clCreateImage3D(context, 0, format, 4, 4, 2, 0, 0, null_mut()));
        Ok => create!(clCreateImageWithProperties(context, none(), 0, format, In(&flat), null_mut()));
        InvalidProperty => create!(clCreateImageWithProperties(context, list(&[1, 0, 0]), 0, format, In(&flat), null_mut()));
        InvalidImageDescriptor => create!(clCreateImage(context, 0, format, none(), null_mut()));
        InvalidMemObject => try_query!(clGetImageInfo(fixture.buffer(&[0u8]), CL_IMAGE_WIDTH));
        InvalidValue => clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_BUFFER, 0, nowhere(), Out(&mut count));
        Ok => clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, 0, nowhere(), Out(&mut count));
    }
    let mut all = vec![[0; 2]; count as usize];
    gives!(Ok => clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, count, Out(all.as_mut_ptr()), nowhere()););
    assert!(all.contains(&RGBA_UNORM_INT8));
}

#[test]
fn an_image_over_a_buffer_must_fit_and_be_aligned() {
    let (Fixture { context, .. }, mut host) = (Fixture::new(), [0u32; 9]);
    let start = host.as_mut_ptr().cast::<u8>();
    let over = |offset, size, row_pitch| {
        let parent = create!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, start.add(offset))).unwrap();
        let description = Description { parent, ..Description::new(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1], row_pitch, 0) };
        create!(clCreateImage(context, 0, In(&RGBA_UNORM_INT8), In(&description), null_mut()))
    };
    gives! {
        InvalidImageSize => over(0, 31, 16);
        InvalidImageFormatDescriptor => over(0, 32, 10);
        InvalidImageFormatDescriptor => over(1, 32, 16);
    }
    let mut parent = over(0, 32, 16).unwrap();
    assert_eq!(ask!(usize: clGetMemObjectInfo(parent, CL_MEM_HOST_PTR)), 0);

    // Views of views, which all go at the last release.
    for order in [0x10C1, 0x10B5].into_iter().cycle().take(100_000) {
        let description = Description { parent, ..Description::new(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1], 16, 0) };
        parent = create!(clCreateImage(context, 0, In(&[order, 0x10D2]), In(&description), null_mut())).unwrap();
        gives!(Ok => clReleaseMemObject(description.parent););
    }
    gives!(Ok => clReleaseMemObject(parent););
}

#[test]
fn pixels_move_between_images_buffers_and_the_host() {
    let fixture = Fixture::new();
    let (queue, a, b, buffer) =
        (fixture.queue, small_image(&fixture), small_image(&fixture), fixture.buffer(&[0u8; 8]));
    let (zero, right, square, mut host) = (In(&[0; 3]), In(&[2, 0, 0]), In(&[2, 2, 1]), [8u8; 4]);
    let colour = create!(clCreateImage2D(fixture.context, 0, In(&RGBA_UNORM_INT8), 2, 2, 0, null_mut())).unwrap();
    gives! {
        Ok => enqueue!(clEnqueueCopyImage(queue, a, b, right, zero, square));
        Ok => enqueue!(clEnqueueCopyImageToBuffer(queue, b, buffer, zero, square, 4));
        Ok => enqueue!(clEnqueueWriteImage(queue, b, 1, zero, square, 0, 0, host.as_mut_ptr()));
        Ok => enqueue!(clEnqueueCopyBufferToImage(queue, buffer, b, 3, right, square));
        Ok => enqueue!(clEnqueueCopyImageToBuffer(queue, b, buffer, zero, In(&[4, 2, 1]), 0));
        MemCopyOverlap => enqueue!(clEnqueueCopyImage(queue, a, a, zero, In(&[1, 0, 0]), square));
        ImageFormatMismatch => enqueue!(clEnqueueCopyImage(queue, a, colour, zero, zero, square));
        InvalidValue => enqueue!(clEnqueueCopyImageToBuffer(queue, a, buffer, zero, square, 5));
        InvalidMemObject => enqueue!(clEnqueueCopyBufferToImage(queue, a, b, 0, zero, square));
        InvalidValue => enqueue!(clEnqueueWriteImage(queue, b, 1, In(&[3, 0, 0]), square, 0, 0, host.as_mut_ptr()));
        Ok => enqueue!(clEnqueueReadImage(queue, b, 1, zero, square, 0, 4, host.as_mut_ptr()));
    }
    assert_eq!(fixture.read::<u8>(buffer, 8), [8, 8, 0, 2, 8, 8, 3, 6]);
}

#[test]
fn tiles_that_share_only_rows_may_both_be_mapped_for_writing() {
    let (fixture, mut pitch) = (Fixture::new(), 0);
    let (queue, image, row) = (fixture.queue, small_image(&fixture), Out(&mut pitch));
    let map = |x, row| {
        let (origin, region) = ([x, 0, 0], [2, 2, 1]);
        create!(clEnqueueMapImage(
            queue,
            image,
            1,
            CL_MAP_WRITE,
            In(&origin),
            In(&region),
            row,
            nowhere(),
            0,
            none(),
            nowhere()
        ))
    };
    let right = map(2, row).unwrap() as *const u8;
    gives!(InvalidValue => map(0, nowhere()); InvalidOperation => map(1, row); Ok => map(0, row););
    assert_eq!(unsafe { [*right, *right.add(pitch)] }, [2, 6]);
}

#[test]
fn a_sampler_keeps_its_modes() {
    let Fixture { context, .. } = Fixture::new();
    let filter = CL_SAMPLER_FILTER_MODE.into();
    let sampler = create!(clCreateSamplerWithProperties(context, list(&[filter, CL_FILTER_LINEAR.into(), 0]))).unwrap();
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    assert_eq!(names.map(|name| ask!(u32: clGetSamplerInfo(sampler, name))), [1, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR]);
    gives! {
        InvalidValue => create!(clCreateSamplerWithProperties(context, list(&[filter, 0, 0])));
        InvalidValue => create!(clCreateSampler(context, 0, 0, CL_FILTER_LINEAR));
        Ok => create!(clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_LINEAR));
        Ok => clRetainSampler(sampler);
        Ok => clReleaseSampler(sampler);
        Ok => clReleaseSampler(sampler);
        InvalidSampler => clReleaseSampler(sampler);
    }
}

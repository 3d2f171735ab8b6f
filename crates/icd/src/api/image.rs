//! Images and their transfers.

use lanecl_runtime::{Access, Format, Image, ImageKind, Memory, Rect, Shape, Window};

use super::mem::{self, Flags, host_window};
use super::prelude::*;

type Triple = In<[usize; 3]>;

/// `cl_image_desc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Description {
    pub kind: u32,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    pub parent: Raw<Mem>,
}

impl Description {
    pub fn new(kind: u32, [width, height, depth]: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Self {
        let (array_size, mip_levels, samples, parent) = (0, 0, 0, Raw::NULL);
        Self { kind, width, height, depth, array_size, row_pitch, slice_pitch, mip_levels, samples, parent }
    }
}

const KINDS: [(u32, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::OneD),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::OneDBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::OneDArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::TwoD),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::TwoDArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::ThreeD),
];

pub fn type_of(kind: ImageKind) -> u32 {
    KINDS.iter().find(|entry| entry.1 == kind).map_or(0, |entry| entry.0)
}

fn kind_of(number: u32) -> Result<ImageKind> {
    let entry = KINDS.iter().find(|entry| entry.0 == number);
    entry.map(|entry| entry.1).ok_or_else(|| error!(InvalidValue, "{number:#x} is not an image type"))
}

pub fn check_support() -> Result<()> {
    ensure!(emulation().has_feature("__opencl_c_images"), InvalidOperation, "the device has no images");
    Ok(())
}

pub fn formats(
    context: Raw<Context>,
    flags: u64,
    kind: u32,
    capacity: u32,
    formats: Out<[u32; 2]>,
    count: Out<u32>,
) -> Result<()> {
    context.get()?;
    // The access is that of one kernel, which reads or writes a `CL_MEM_READ_WRITE` image but does not do both.
    let is_written = Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?.usage().kernel.write;
    ensure!(capacity > 0 || formats.is_null(), InvalidValue, "num_entries is 0, but a list is given");
    let all =
        Format::supported(kind_of(kind)?, is_written).filter(|it| check_support().is_ok() && it.is_on(emulation()));
    let all: Vec<_> = all.map(|format| [format.order, format.channel]).collect();
    formats.write_all(&all[..all.len().min(capacity as usize)]);
    count.write(all.len() as u32);
    Ok(())
}

/// What a description says, whatever memory the image is to have.
fn described([order, channel]: [u32; 2], given: Description) -> Result<Image> {
    let Description { row_pitch, slice_pitch, mip_levels, .. } = given;
    let kind = kind_of(given.kind).map_err(|error| error.with_code(Code::InvalidImageDescriptor))?;
    ensure!(given.samples == 0, InvalidImageDescriptor, "the device has no multi-sample images");
    let rows = if kind.has_rows() { given.height } else { 1 };
    let slices = match kind {
        ImageKind::ThreeD => given.depth,
        _ if kind.is_array() => given.array_size,
        _ => 1,
    };
    Ok(Image {
        kind,
        format: Format { order, channel },
        size: [given.width, rows, slices],
        row_pitch,
        slice_pitch,
        mip_levels,
    })
}

fn request(format: In<[u32; 2]>, description: In<Description>, host: *mut u8) -> Result<(Image, Raw<Mem>)> {
    let Some(format) = format.read() else { bail!(InvalidImageFormatDescriptor, "image_format is null") };
    let Some(given) = description.read() else { bail!(InvalidImageDescriptor, "image_desc is null") };
    let (image, parent) = (described(format, given)?, given.parent);
    let has_memory = !host.is_null() || !parent.is_null();
    let has_pitch = image.row_pitch != 0 || image.slice_pitch != 0 && image.kind.has_slices();
    ensure!(!has_pitch || has_memory, InvalidImageDescriptor, "a pitch is given without host_ptr");
    ensure!(
        image.kind != ImageKind::OneDBuffer || !parent.is_null(),
        InvalidImageDescriptor,
        "the image's buffer is null"
    );
    let may_have_levels = emulation().has_feature("cl_khr_mipmap_image") && (image.mip_levels == 1 || !has_memory);
    ensure!(image.mip_levels == 0 || may_have_levels, InvalidImageDescriptor, "this image cannot have mip levels");
    Ok((image, parent))
}

pub fn requirements(
    context: Raw<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<[u32; 2]>,
    description: In<Description>,
    name: u32,
) -> Result<Info> {
    const WIDEST_PIXEL: usize = 16;
    context.get()?;
    super::device_like::require("cl_ext_image_requirements_info")?;
    mem::checked_properties(properties, false)?;
    Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let pixel = format.read().map_or(Ok(WIDEST_PIXEL), |[order, channel]| Format { order, channel }.pixel_size())?;
    let given = description.read().filter(|given| given.kind != 0).map(|given| described([0; 2], given)).transpose()?;
    let most = |axis: usize, applies: fn(ImageKind) -> bool| {
        let kinds =
            KINDS.iter().map(|entry| entry.1).filter(|&kind| applies(kind) && given.is_none_or(|it| it.kind == kind));
        let least = kinds.map(|kind| kind.max_size(emulation())[axis] as u32).min();
        least.map(Info::from).ok_or_else(|| error!(InvalidImageDescriptor, "this type of image lacks that dimension"))
    };
    match name {
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT
        | CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT
        | CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT
            if given.is_some_and(|image| image.size[0] == 0) =>
        {
            bail!(InvalidImageDescriptor, "image_width is 0")
        }
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT
        | CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT
        | CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT => Ok(pixel.into()),
        CL_IMAGE_REQUIREMENTS_SIZE_EXT => {
            let image = described(format.require("image_format")?, description.require("image_desc")?)?;
            image.bytes_in_buffer(emulation()).map(Info::from).map_err(|error| match error.code() {
                Code::InvalidImageSize => error.with_code(Code::InvalidImageDescriptor),
                _ => error,
            })
        }
        CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT => most(0, |_| true),
        CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT => most(1, ImageKind::has_rows),
        CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT => most(2, |kind| kind == ImageKind::ThreeD),
        CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT => most(2, ImageKind::is_array),
        _ => Err(unknown(name)),
    }
}

pub fn create(
    context: Raw<Context>,
    flags: u64,
    format: In<[u32; 2]>,
    description: In<Description>,
    host: *mut u8,
) -> Result<Mem> {
    let (context, flags) = (context.get()?, Flags::new(flags)?);
    check_support()?;
    let (image, parent) = request(format, description, host)?;
    if parent.is_null() {
        // SAFETY: the specification has the caller give the pixels, and keep them valid if they are used in place.
        let inner = unsafe { Memory::image(context.inner.clone(), flags.usage(), image, flags.contents(host)?) }?;
        return Ok(Mem::new(context, flags, inner));
    }
    let parent = parent.get().map_err(|error| error.with_code(Code::InvalidImageDescriptor))?;
    context.inner.check_owns(&parent.context.inner, "the image's memory object")?;
    let inherited = parent.flags.inherit(flags.0)?;
    ensure!(
        flags.is_immutable() || !parent.flags.is_immutable(),
        InvalidValue,
        "the image's memory object is immutable, but its flags are not"
    );
    ensure!(host.is_null(), InvalidHostPtr, "host_ptr is given for an image over a memory object");
    let inner = parent.inner.image_view(inherited.usage(), image)?;
    Ok(Mem::view(parent, inherited, inner))
}

pub fn create_with_properties(
    context: Raw<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<[u32; 2]>,
    description: In<Description>,
    host: *mut u8,
) -> Result<Mem> {
    context.get()?;
    Ok(Mem {
        properties: mem::checked_properties(properties, false)?,
        ..create(context, flags, format, description, host)?
    })
}

/// The calls of OpenCL 1.1 have no description to blame.
fn create_old(
    context: Raw<Context>,
    flags: u64,
    format: In<[u32; 2]>,
    given: Description,
    host: *mut u8,
) -> Result<Mem> {
    create(context, flags, format, In(&given), host).map_err(|error| match error.code() {
        Code::InvalidImageDescriptor => error.with_code(Code::InvalidImageSize),
        _ => error,
    })
}

pub fn create_2d(
    context: Raw<Context>,
    flags: u64,
    format: In<[u32; 2]>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut u8,
) -> Result<Mem> {
    create_old(context, flags, format, Description::new(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], row_pitch, 0), host)
}

pub fn create_3d(
    context: Raw<Context>,
    flags: u64,
    format: In<[u32; 2]>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut u8,
) -> Result<Mem> {
    context.get()?;
    ensure!(depth > 1, InvalidImageSize, "image_depth is {depth}, and this call takes at least 2");
    let description = Description::new(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], row_pitch, slice_pitch);
    create_old(context, flags, format, description, host)
}

pub fn info(image: Raw<Mem>, name: u32) -> Result<Info> {
    let mem = image.get()?;
    let image = mem.inner.as_image()?;
    let only_if = |applies: bool, value: usize| Info::from(if applies { value } else { 0 });
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list([image.format.order, image.format.channel]),
        CL_IMAGE_ELEMENT_SIZE => image.format.pixel_size()?.into(),
        CL_IMAGE_ROW_PITCH => image.row_pitch.into(),
        CL_IMAGE_SLICE_PITCH => only_if(image.kind.has_slices(), image.slice_pitch),
        CL_IMAGE_WIDTH => image.size[0].into(),
        CL_IMAGE_HEIGHT => only_if(image.kind.has_rows(), image.size[1]),
        CL_IMAGE_DEPTH => only_if(image.kind == ImageKind::ThreeD, image.size[2]),
        CL_IMAGE_ARRAY_SIZE => only_if(image.kind.is_array(), image.size[2]),
        CL_IMAGE_BUFFER => (&mem.parent.clone().filter(|parent| matches!(parent.inner.shape(), Shape::Buffer))).into(),
        CL_IMAGE_NUM_MIP_LEVELS => image.mip_levels.into(),
        CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(unknown(name)),
    })
}

fn pixels(image: &Mem, origin: Triple, region: Triple) -> Result<Window> {
    let &Image { kind, mip_levels, .. } = image.inner.as_image()?;
    let mut place = origin.require("an origin")?;
    // The level follows the coordinates, so it may be a fourth number.
    let level = match 1 + usize::from(kind.has_rows()) + usize::from(kind.has_slices()) {
        _ if mip_levels <= 1 => 0,
        3 => In(origin.0.wrapping_add(1).cast::<usize>()).require("an origin")?,
        coordinates => std::mem::take(&mut place[coordinates]),
    };
    image.inner.pixels(level, place, region.require("region")?)
}

/// The image's side and the host's side of a read or a write.
fn windows(
    image: &Mem,
    place: [Triple; 2],
    row: usize,
    slice: usize,
    host: *mut u8,
    access: Access,
) -> Result<[Window; 2]> {
    let pixels = pixels(image, place[0], place[1])?;
    // A slice pitch means nothing for a single image, and programs pass all sorts.
    let slice = if image.inner.as_image()?.kind.has_slices() { slice } else { 0 };
    let host = host_window(host, Rect::new([0; 3], pixels.extent(), row, slice)?)?;
    image.inner.check_host_access(access)?;
    Ok([pixels, host])
}

pub fn read(
    queue: &Queue,
    image: Raw<Mem>,
    blocking: u32,
    origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host: *mut u8,
) -> Result<Submission> {
    let [pixels, host] = windows(&*queue.mem(image)?, [origin, region], row, slice, host, Access::READ)?;
    Ok(Submission::new(CL_COMMAND_READ_IMAGE, Command::copy(pixels, host)?).blocking(blocking))
}

pub fn write(
    queue: &Queue,
    image: Raw<Mem>,
    blocking: u32,
    origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host: *mut u8,
) -> Result<Submission> {
    let [pixels, host] = windows(&*queue.mem(image)?, [origin, region], row, slice, host, Access::WRITE)?;
    Ok(Submission::new(CL_COMMAND_WRITE_IMAGE, Command::copy(host, pixels)?).blocking(blocking))
}

pub fn copy(
    queue: &Queue,
    source: Raw<Mem>,
    target: Raw<Mem>,
    from: Triple,
    to: Triple,
    region: Triple,
) -> Result<Submission> {
    let (source, target) = (queue.mem(source)?, queue.target(target)?);
    let (has, wants) = (source.inner.as_image()?.format, target.inner.as_image()?.format);
    ensure!(has == wants, ImageFormatMismatch, "the source has {has}, and the target {wants}");
    let command = Command::copy(pixels(&source, from, region)?, pixels(&target, to, region)?)?;
    Ok(Submission::new(CL_COMMAND_COPY_IMAGE, command))
}

/// The image's side and the buffer's side of a copy between the two.
fn with_buffer(
    queue: &Queue,
    image: Raw<Mem>,
    buffer: Raw<Mem>,
    place: [Triple; 2],
    offset: usize,
) -> Result<[Window; 2]> {
    let (image, buffer) = (queue.mem(image)?, queue.mem(buffer)?);
    let is_own = image.inner.as_image()?.kind == ImageKind::OneDBuffer && image.parent.as_ref() == Some(&buffer);
    ensure!(!is_own, InvalidMemObject, "the image was made from this buffer");
    let pixels = pixels(&image, place[0], place[1])?;
    let bytes = buffer.inner.bytes(Rect::new([offset, 0, 0], pixels.extent(), 0, 0)?)?;
    Ok([pixels, bytes])
}

pub fn copy_to_buffer(
    queue: &Queue,
    image: Raw<Mem>,
    buffer: Raw<Mem>,
    origin: Triple,
    region: Triple,
    offset: usize,
) -> Result<Submission> {
    let [pixels, bytes] = with_buffer(queue, image, buffer, [origin, region], offset)?;
    queue.target(buffer)?;
    Ok(Submission::new(CL_COMMAND_COPY_IMAGE_TO_BUFFER, Command::copy(pixels, bytes)?))
}

pub fn copy_from_buffer(
    queue: &Queue,
    buffer: Raw<Mem>,
    image: Raw<Mem>,
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Submission> {
    let [pixels, bytes] = with_buffer(queue, image, buffer, [origin, region], offset)?;
    queue.target(image)?;
    Ok(Submission::new(CL_COMMAND_COPY_BUFFER_TO_IMAGE, Command::copy(bytes, pixels)?))
}

pub fn fill(queue: &Queue, image: Raw<Mem>, color: In<u32>, origin: Triple, region: Triple) -> Result<Submission> {
    let image = queue.target(image)?;
    let mut components = [0; 4];
    for (index, component) in components.iter_mut().enumerate().take(image.inner.as_image()?.color_components()) {
        *component = In(color.0.wrapping_add(index)).require("fill_color")?;
    }
    let command = image.inner.fill_pixels(pixels(&image, origin, region)?, components)?;
    Ok(Submission::new(CL_COMMAND_FILL_IMAGE, command))
}

pub fn map(
    queue: &Ref<Queue>,
    image: Raw<Mem>,
    blocking: u32,
    flags: u64,
    [origin, region]: [Triple; 2],
    [row_pitch, slice_pitch]: [Out<usize>; 2],
    order: Order,
) -> Result<usize> {
    let mem = queue.mem(image)?;
    let (window, image) = (pixels(&mem, origin, region)?, mem.inner.as_image()?);
    mem.inner.check_host_access(mem::map_access(flags)?)?;
    ensure!(!row_pitch.is_null(), InvalidValue, "image_row_pitch is null");
    ensure!(!slice_pitch.is_null() || !image.kind.has_slices(), InvalidValue, "image_slice_pitch is null");
    row_pitch.write(image.row_pitch);
    slice_pitch.write(if image.kind.has_slices() { image.slice_pitch } else { 0 });
    mem::map(queue, &mem, window, flags, CL_COMMAND_MAP_IMAGE, blocking, order)
}

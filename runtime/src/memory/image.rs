//! Images: rows of pixels in linear memory.
//!
//! Every kind is stored as slices of rows. An array's images are its slices, so a 1D array has slices of one row.

use std::sync::Arc;

use lanecl_ir::ImageType;
use lanecl_ir::abi::ImageDescriptor;

use super::{Backing, Contents, Format, Memory, Rect, Shape, Usage, Window};
use crate::host::FloatMode;
use crate::like::Limit;
use crate::{Code, Command, Context, Emulation, Result, bail, ensure, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    OneD,
    OneDBuffer,
    OneDArray,
    TwoD,
    TwoDArray,
    ThreeD,
}

impl ImageKind {
    /// The most pixels, rows and slices.
    pub fn max_size(self, device: &Emulation) -> [usize; 3] {
        use Limit::*;
        let limits = match self {
            Self::OneD => [Some(Image2dWidth), None, None],
            Self::OneDBuffer => [Some(ImageBufferSize), None, None],
            Self::OneDArray => [Some(Image2dWidth), None, Some(ImageArraySize)],
            Self::TwoD => [Some(Image2dWidth), Some(Image2dHeight), None],
            Self::TwoDArray => [Image2dWidth, Image2dHeight, ImageArraySize].map(Some),
            Self::ThreeD => [Image3dWidth, Image3dHeight, Image3dDepth].map(Some),
        };
        limits.map(|limit| limit.map_or(1, |limit| device.tolerated(limit) as usize))
    }

    pub fn has_rows(self) -> bool {
        self.max_size(&Emulation::NONE)[1] > 1
    }

    pub fn has_slices(self) -> bool {
        self.max_size(&Emulation::NONE)[2] > 1
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::OneDArray | Self::TwoDArray)
    }

    /// The API gives a 1D array's index second.
    fn to_storage_order(self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        if self == Self::OneDArray { [x, z, y] } else { [x, y, z] }
    }
}

/// An image's description. In a request, a pitch of 0 means no padding.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub kind: ImageKind,
    pub format: Format,
    /// Pixels, rows and slices: 1 where the kind has none.
    pub size: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// 0 and 1 both mean that it has no mipmaps. The levels lie side by side in each row.
    pub mip_levels: u32,
}

impl Image {
    pub fn pixel_size(&self) -> usize {
        self.format.layout().map_or(0, |layout| layout.pixel_size())
    }

    /// Checks a request, and fills in its pitches. Also gives the box of all its pixels.
    fn checked(self, device: &Emulation) -> Result<(Self, Rect)> {
        let Self { kind, format, size, .. } = self;
        let layout = format.layout()?;
        ensure!(!size.contains(&0), InvalidImageSize, "the image's size {size:?} is empty");
        let most = kind.max_size(device);
        ensure!((0..3).all(|axis| size[axis] <= most[axis]), InvalidImageSize, "size {size:?} exceeds {most:?}");
        ensure!(layout.suits(kind), ImageFormatNotSupported, "{format} is only for 2D images and their arrays");
        ensure!(format.is_on(device), ImageFormatNotSupported, "the device does not support {format}");
        let Some(row) = layout.bytes_of(self.stored_width(device)?) else {
            bail!(InvalidImageSize, "a width of {} ends within a run of raw pixels", size[0]);
        };
        let slice_pitch = if kind.has_slices() { self.slice_pitch } else { 0 };
        let whole = Rect::new([0; 3], [row, size[1], size[2]], self.row_pitch, slice_pitch)
            .map_err(|error| error.with_code(Code::InvalidImageDescriptor))?;
        let (row_pitch, slice_pitch) = whole.pitches();
        Ok((Self { row_pitch, slice_pitch, ..self }, whole))
    }

    /// The pixels in a row, of all its levels.
    fn stored_width(&self, device: &Emulation) -> Result<usize> {
        let (Self { size: [width, height, _], mip_levels, .. }, depth) = (*self, self.level_size(0)[2]);
        if mip_levels <= 1 {
            return Ok(width);
        }
        let is_offered = device.accepts("cl_khr_mipmap_image") && !self.format.layout()?.is_raw();
        ensure!(is_offered, InvalidImageDescriptor, "the device has no mipmaps of {}", self.format);
        let most = width.max(height).max(if self.kind.is_array() { 1 } else { depth }).ilog2() + 1;
        ensure!(mip_levels <= most, InvalidImageDescriptor, "the image can have {most} mip levels, not {mip_levels}");
        Ok(ImageDescriptor::level_start(width, mip_levels))
    }

    /// An array has all its images at each level.
    fn level_size(&self, level: u32) -> [usize; 3] {
        let [width, height, depth] = self.size.map(|size| (size >> level).max(1));
        [width, height, if self.kind.is_array() { self.size[2] } else { depth }]
    }

    /// The bytes that a buffer needs, to hold such an image.
    pub fn bytes_in_buffer(self, device: &Emulation) -> Result<usize> {
        Ok(self.checked(device)?.0.bytes())
    }

    /// Checks a request for an image over a buffer's bytes, where a wrong alignment has another code.
    fn checked_over(self, start: *mut u8, device: &Emulation) -> Result<Self> {
        let (pixel, Self { row_pitch, slice_pitch, .. }) = (self.format.pixel_size()?, self);
        let is_offered = match self.kind {
            ImageKind::OneDBuffer => true,
            ImageKind::TwoD => device.accepts("cl_khr_image2d_from_buffer"),
            _ => device.keeps("cl_ext_image_from_buffer"),
        };
        ensure!(is_offered, InvalidOperation, "the device cannot make this type of image from a buffer");
        let pixels =
            device.enforced(Limit::ImagePitchAlignment).filter(|_| self.kind.has_rows()).unwrap_or(1).max(1) as usize;
        let is_aligned = (if row_pitch == 0 { self.size[0] } else { row_pitch / pixel }).is_multiple_of(pixels);
        ensure!(is_aligned, InvalidImageFormatDescriptor, "the row pitch is not a multiple of {pixels} pixels");
        let slice_pitch = if self.kind.has_slices() { slice_pitch } else { 0 };
        ensure!(
            [start.addr(), row_pitch, slice_pitch].iter().all(|bytes| bytes.is_multiple_of(pixel)),
            InvalidImageFormatDescriptor,
            "the buffer's address {start:p} and the pitches {row_pitch} and {slice_pitch} are not all multiples of {pixel}"
        );
        Ok(self.checked(device)?.0)
    }

    fn bytes(&self) -> usize {
        self.slice_pitch.saturating_mul(self.size[2])
    }

    /// The type that a kernel must declare for this image.
    pub(crate) fn kernel_type(&self) -> ImageType {
        let is_depth = self.format.layout().is_ok_and(|layout| layout.is_depth());
        match self.kind {
            ImageKind::OneD => ImageType::Image1d,
            ImageKind::OneDBuffer => ImageType::Image1dBuffer,
            ImageKind::OneDArray => ImageType::Image1dArray,
            ImageKind::TwoD if is_depth => ImageType::Image2dDepth,
            ImageKind::TwoD => ImageType::Image2d,
            ImageKind::TwoDArray if is_depth => ImageType::Image2dArrayDepth,
            ImageKind::TwoDArray => ImageType::Image2dArray,
            ImageKind::ThreeD => ImageType::Image3d,
        }
    }

    /// Whether kernels can write to it.
    pub(crate) fn is_writable(&self) -> bool {
        self.format.layout().is_ok_and(|layout| !layout.is_raw())
    }

    pub(crate) fn descriptor(&self, pixels: *mut u8) -> ImageDescriptor {
        let [width, height, slices] = self.size.map(|size| size as u32);
        let (depth, array_size) = if self.kind.is_array() { (1, slices) } else { (slices, 1) };
        ImageDescriptor {
            channel_order: self.format.order,
            channel_type: self.format.channel,
            pixels: pixels as u64,
            row_pitch: self.row_pitch as u64,
            slice_pitch: self.slice_pitch as u64,
            width,
            height,
            depth,
            array_size,
            mip_levels: self.mip_levels.max(1).into(),
        }
    }

    /// How many of a colour's components a fill takes.
    pub fn color_components(&self) -> usize {
        if self.format.layout().is_ok_and(|layout| layout.is_depth()) { 1 } else { 4 }
    }
}

impl Memory {
    /// An image. It has the pitches of the host's pixels even if it copies them, as its queries must say.
    ///
    /// # Safety
    /// As for [`Memory::buffer`], for all the bytes that the request describes.
    pub unsafe fn image(context: Arc<Context>, usage: Usage, request: Image, contents: Contents) -> Result<Arc<Self>> {
        let device = &context.settings().emulation;
        let (image, whole) = request.checked(device)?;
        let (pixel, Image { row_pitch, slice_pitch, .. }) = (image.pixel_size(), image);
        ensure!(
            row_pitch.is_multiple_of(pixel) && slice_pitch.is_multiple_of(row_pitch),
            InvalidImageDescriptor,
            "pixel size {pixel}, row pitch {row_pitch} and slice pitch {slice_pitch} do not each divide the next"
        );
        let (bytes, most) = (image.bytes(), || device.max_allocation());
        // The host's padding takes none of our memory, and the gaps beside mip levels are never touched.
        let pixels = pixel
            * (0..image.mip_levels.max(1))
                .map(|level| image.level_size(level).iter().product::<usize>())
                .sum::<usize>();
        let bytes = if matches!(contents, Contents::Borrowed(_)) || image.mip_levels > 1 { pixels } else { bytes };
        ensure!(device.can_allocate(bytes), MemObjectAllocationFailure, "the image's {bytes} bytes exceed {}", most());
        let backing = Backing::new(&context, image.bytes(), contents)?;
        // SAFETY: the caller's promise.
        unsafe { Self::new(context, usage, Shape::Image(image), image.bytes(), backing).filled(contents, whole) }
    }

    /// An image over the bytes of this buffer, or over this 2D image's pixels in another channel order.
    pub fn image_view(self: &Arc<Self>, usage: Usage, request: Image) -> Result<Arc<Self>> {
        let image = match (&self.shape, request.kind) {
            (Shape::Buffer, _) => {
                let image = request.checked_over(self.start(), &self.context.settings().emulation)?;
                let (needs, has) = (image.bytes(), self.size);
                ensure!(needs <= has, InvalidImageSize, "the image needs {needs} bytes, but its buffer has {has}");
                image
            }
            (Shape::Image(parent), ImageKind::TwoD) if parent.kind == ImageKind::TwoD => {
                let (format, old) = (request.format, parent.format);
                let is_alike = format.layout()?.stores_like(old.layout()?);
                ensure!(is_alike, InvalidImageFormatDescriptor, "{format} cannot view an image of {old}");
                let is_same = request.size == parent.size && [0, parent.row_pitch].contains(&request.row_pitch);
                ensure!(is_same, InvalidImageDescriptor, "the size or pitch differs from the other image's");
                Image { format, ..*parent }
            }
            _ => bail!(InvalidImageDescriptor, "an image of this type cannot be made from this memory object"),
        };
        let view = self.view(usage, Shape::Image(image), 0, image.bytes())?;
        // The checks do not follow which pixels a kernel writes.
        view.assume_set();
        Ok(view)
    }

    pub fn as_image(&self) -> Result<&Image> {
        match &self.shape {
            Shape::Image(image) => Ok(image),
            _ => Err(error!(InvalidMemObject, "the memory object is not an image")),
        }
    }

    /// A box of one mip level of this image, in the API's coordinates.
    pub fn pixels(self: &Arc<Self>, level: usize, origin: [usize; 3], region: [usize; 3]) -> Result<Window> {
        let image = self.as_image()?;
        let levels = image.mip_levels.max(1);
        ensure!(
            level < levels as usize,
            InvalidMipLevel,
            "the image has {levels} mip levels, so none is number {level}"
        );
        let size = image.kind.to_storage_order(image.level_size(level as u32));
        let is_inside = (0..3).all(|axis| origin[axis] < size[axis] && region[axis] <= size[axis] - origin[axis]);
        ensure!(is_inside, InvalidValue, "region {region:?} at {origin:?} is outside the image of size {size:?}");
        let (layout, start) = (image.format.layout()?, ImageDescriptor::level_start(image.size[0], level as u32));
        let in_bytes = |start: usize, [x, y, z]: [usize; 3]| match layout.bytes_of(start + x) {
            Some(bytes) => Ok(image.kind.to_storage_order([bytes, y, z])),
            None => Err(error!(InvalidValue, "region {region:?} at {origin:?} splits a run of raw pixels")),
        };
        Window::within(
            self,
            Rect::new(in_bytes(start, origin)?, in_bytes(0, region)?, image.row_pitch, image.slice_pitch)?,
        )
    }

    /// Fills some of this image's pixels with a colour, given as the bits of floats or integers, as its format asks.
    pub fn fill_pixels(&self, pixels: Window, color: [u32; 4]) -> Result<Command> {
        let _mode = FloatMode::standard();
        Command::fill(pixels, &self.as_image()?.format.layout()?.encode(color))
    }
}

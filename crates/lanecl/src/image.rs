//! Typed images, and their formats.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::{self as rt, ArgElement, Contents, ElementClass, ImageKind, Usage, error};

use crate::buffer::padded;
use crate::element::Element;
use crate::memory::{Extent, Memory};
use crate::{Arg, Device, Error, Pod, Region, Result};

/// The kind of an [`Image`], and its size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// An `image1d_t` of this width.
    D1(usize),
    /// An `image2d_t` of this width and height.
    D2(usize, usize),
    /// An `image3d_t` of this width, height and depth.
    D3(usize, usize, usize),
    /// An `image1d_array_t` of this width and number of images.
    D1Array(usize, usize),
    /// An `image2d_array_t` of this width, height and number of images.
    D2Array(usize, usize, usize),
}

impl Shape {
    /// The kind; its pixels, rows and slices; and the region that covers it, where a 1D array's index comes second.
    fn layout(self) -> (ImageKind, [usize; 3], [usize; 3]) {
        match self {
            Self::D1(x) => (ImageKind::OneD, [x, 1, 1], [x, 1, 1]),
            Self::D2(x, y) => (ImageKind::TwoD, [x, y, 1], [x, y, 1]),
            Self::D3(x, y, z) => (ImageKind::ThreeD, [x, y, z], [x, y, z]),
            Self::D1Array(x, count) => (ImageKind::OneDArray, [x, 1, count], [x, count, 1]),
            Self::D2Array(x, y, count) => (ImageKind::TwoDArray, [x, y, count], [x, y, count]),
        }
    }
}

/// Describes an enumeration once: each variant with its number in the specification, and one more fact.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident: $fact:ty { $($(#[$about:meta])* $variant:ident = $id:literal, $value:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$about])* $variant,)*
        }

        impl $name {
            fn facts(self) -> (u32, $fact) {
                match self {
                    $(Self::$variant => ($id, $value),)*
                }
            }
        }
    };
}

numbered! {
    /// The channels of a pixel, in the order of memory: OpenCL's channel order.
    Order: u8 {
        /// Red.
        R = 0x10B0, 1;
        /// Alpha.
        A = 0x10B1, 1;
        /// Red and green.
        Rg = 0x10B2, 2;
        /// Red and alpha.
        Ra = 0x10B3, 2;
        /// Red, green, blue and alpha.
        Rgba = 0x10B5, 4;
        /// Blue, green, red and alpha, of 8 bits each.
        Bgra = 0x10B6, 4;
        /// Alpha, red, green and blue, of 8 bits each.
        Argb = 0x10B7, 4;
        /// Alpha, blue, green and red, of 8 bits each.
        Abgr = 0x10C3, 4;
        /// One value for all four components. It cannot be an integer.
        Intensity = 0x10B8, 1;
        /// One value for red, green and blue. It cannot be an integer.
        Luminance = 0x10B9, 1;
        /// The `Unorm16` or `F32` of an `image2d_depth_t`, or of an array of them.
        Depth = 0x10BD, 1;
        /// As `Rgba`, in the sRGB colour space, as `Unorm8`.
        Srgba = 0x10C1, 4;
        /// As `Bgra`, in the sRGB colour space, as `Unorm8`.
        Sbgra = 0x10C2, 4;
    }
}

numbered! {
    /// How each channel of a pixel is stored: OpenCL's channel type.
    Channel: (ElementClass, u64) {
        /// An `i8` that kernels see as a float from -1 to 1.
        Snorm8 = 0x10D0, (ElementClass::Signed, 1);
        /// An `i16` that kernels see as a float from -1 to 1.
        Snorm16 = 0x10D1, (ElementClass::Signed, 2);
        /// A `u8` that kernels see as a float from 0 to 1.
        Unorm8 = 0x10D2, (ElementClass::Unsigned, 1);
        /// A `u16` that kernels see as a float from 0 to 1.
        Unorm16 = 0x10D3, (ElementClass::Unsigned, 2);
        /// An `i8`, for `read_imagei` and `write_imagei`.
        I8 = 0x10D7, (ElementClass::Signed, 1);
        /// An `i16`, for `read_imagei` and `write_imagei`.
        I16 = 0x10D8, (ElementClass::Signed, 2);
        /// An `i32`, for `read_imagei` and `write_imagei`.
        I32 = 0x10D9, (ElementClass::Signed, 4);
        /// A `u8`, for `read_imageui` and `write_imageui`.
        U8 = 0x10DA, (ElementClass::Unsigned, 1);
        /// A `u16`, for `read_imageui` and `write_imageui`.
        U16 = 0x10DB, (ElementClass::Unsigned, 2);
        /// A `u32`, for `read_imageui` and `write_imageui`.
        U32 = 0x10DC, (ElementClass::Unsigned, 4);
        /// An [`f16`](crate::f16), or its bits as a `u16`.
        F16 = 0x10DD, (ElementClass::Float, 2);
        /// An `f32`.
        F32 = 0x10DE, (ElementClass::Float, 4);
    }
}

/// An image that belongs to a [`Device`], and that kernels can read and write.
///
/// `T` is what the host copies in and out: a whole pixel such as `[u8; 4]`, or one channel such as `u8`. Rows follow
/// each other with no padding. A copy first waits for the launches that were given the image.
///
/// ```
/// use lanecl::{Addressing, Channel, Device, Filter, Order, Sampler, Shape, args};
///
/// let device = Device::new();
/// let image = device.image_from(Shape::D2(2, 1), Order::R, Channel::F32, &[10.0f32, 20.0])?;
/// let source = "kernel void middle(read_only image2d_t image, sampler_t sampler, global float *out) {
///     *out = read_imagef(image, sampler, (float2)(0.5f, 0.5f)).x;
/// }";
/// let (sampler, mut out) = (Sampler::new(Addressing::ClampToEdge, Filter::Linear).normalized(), [0.0f32]);
/// device.build(source)?.kernel("middle")?.launch(1, args![&image, sampler, &mut out])?;
/// assert_eq!(out, [15.0]);
/// # Ok::<(), lanecl::Error>(())
/// ```
pub struct Image<T> {
    pub(crate) memory: Arc<Memory>,
    shape: Shape,
    order: Order,
    elements: PhantomData<T>,
}

impl Device {
    /// An image of zeroes.
    ///
    /// # Errors
    /// If the shape is empty or too large, the order and the channel do not go together, or `T` is neither their pixel
    /// nor their channel.
    pub fn image<T: Pod>(&self, shape: Shape, order: Order, channel: Channel) -> Result<Image<T>> {
        let ((order_number, lanes), (channel_number, (class, bytes))) = (order.facts(), channel.facts());
        let refuse =
            |reason: &str| Error::new(error!(InvalidImageFormatDescriptor, "{order:?} of {channel:?}: {reason}"));
        let (format, (kind, size, _)) = (rt::Format { order: order_number, channel: channel_number }, shape.layout());
        if !rt::Format::supported(kind, false).any(|supported| supported == format) {
            return Err(refuse(&format!("an image of shape {shape:?} cannot have this format")));
        }
        let element = Element::of::<T>();
        let pixel = ArgElement { class, size: bytes * u64::from(lanes), lanes };
        let check = |error| element.check(ArgElement { class, size: bytes, lanes: 1 }, false).map_err(|_| error);
        element.check(pixel, false).or_else(check).map_err(|error| refuse(error.message()))?;

        let request = rt::Image { kind, format, size, row_pitch: 0, slice_pitch: 0, mip_levels: 0 };
        // SAFETY: no pointer is given.
        let inner = unsafe { rt::Memory::image(self.context().clone(), Usage::ALL, request, Contents::Zeroed) };
        Ok(Image { memory: Memory::new(self, inner.map_err(Error::new)?), shape, order, elements: PhantomData })
    }

    /// An image with a copy of `pixels`. It fails as [`Device::image`] and [`Image::write`] do.
    pub fn image_from<T: Pod>(&self, shape: Shape, order: Order, channel: Channel, pixels: &[T]) -> Result<Image<T>> {
        let image = self.image(shape, order, channel)?;
        image.write(pixels)?;
        Ok(image)
    }
}

impl<T: Pod> Image<T> {
    /// Its kind and size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The channels of its pixels.
    pub fn order(&self) -> Order {
        self.order
    }

    /// Copies the whole image to `pixels`. It is an error if their sizes differ.
    pub fn read(&self, pixels: &mut [T]) -> Result<()> {
        Region::from(self).read(pixels)
    }

    /// Copies `pixels` over the whole image. It is an error if their sizes differ.
    pub fn write(&self, pixels: &[T]) -> Result<()> {
        Region::from(self).write(pixels)
    }

    /// A copy of the whole image.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Region::from(self).to_vec()
    }

    /// Sets each pixel to `value`, or each channel if `T` is one.
    pub fn fill(&self, value: T) -> Result<()> {
        Region::from(self).fill(value)
    }

    /// Copies a buffer, an image or a [`Region`] of the same size over it. No format is converted.
    pub fn copy_from(&self, source: impl Into<Region<T>>) -> Result<()> {
        Region::from(self).copy_from(source)
    }

    /// The pixels of a box of `size` at `origin`, to copy or fill. Their numbers are in the order of the [`Shape`]'s.
    pub fn region<const N: usize>(&self, origin: [usize; N], size: [usize; N]) -> Result<Region<T>> {
        Region::new(&self.memory, Extent::Pixels { origin: padded(origin, 0), size: padded(size, 1) }).checked()
    }
}

impl<T: Pod> From<&Image<T>> for Arg<'_> {
    fn from(image: &Image<T>) -> Self {
        Self::memory(&image.memory, None)
    }
}

impl<T: Pod> From<&Image<T>> for Region<T> {
    fn from(image: &Image<T>) -> Self {
        Self::new(&image.memory, Extent::Pixels { origin: [0; 3], size: image.shape.layout().2 })
    }
}

impl<T: Pod> std::fmt::Debug for Image<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Image<{}>[{:?}]", std::any::type_name::<T>(), self.shape)
    }
}

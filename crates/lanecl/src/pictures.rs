//! The feature `image`: copies between that crate's pictures and the device's images.

use ::image::{ImageBuffer, Luma, LumaA, Pixel, Rgba};
use lanecl_runtime::error;

use crate::{Channel, Device, Error, Image, Order, Pod, Result, Shape};

/// A pixel of the `image` crate that OpenCL has a format for: `Rgba`, `Luma` or `LumaA`, of `u8`, `u16` or `f32`.
///
/// Kernels see it through `read_imagef`. `Luma` is in the first component, and the alpha of `LumaA` in the last.
#[diagnostic::on_unimplemented(message = "OpenCL has no format for `{Self}`", note = "convert it, as with `to_rgba8`")]
pub trait Texel: Pixel<Subpixel: Pod> {
    /// Its channels.
    const ORDER: Order;
    /// The type of each.
    const CHANNEL: Channel;
}

macro_rules! texels {
    ($($scalar:ty: $channel:ident),*) => {$(
        texels!(@one Rgba<$scalar>, Rgba, $channel);
        texels!(@one Luma<$scalar>, R, $channel);
        texels!(@one LumaA<$scalar>, Ra, $channel);
    )*};
    (@one $pixel:ty, $order:ident, $channel:ident) => {
        impl Texel for $pixel {
            const ORDER: Order = Order::$order;
            const CHANNEL: Channel = Channel::$channel;
        }
    };
}

texels!(u8: Unorm8, u16: Unorm16, f32: F32);

impl Device {
    /// A 2D image with a copy of a picture.
    ///
    /// ```
    /// use image::{GrayImage, Luma};
    ///
    /// let picture = GrayImage::from_fn(3, 2, |x, y| Luma([(10 * y + x) as u8]));
    /// let image = lanecl::Device::new().image_from_picture(&picture)?;
    /// assert_eq!(image.region([1, 1], [2, 1])?.to_vec()?, [11, 12]);
    /// assert_eq!(image.to_picture()?, picture);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn image_from_picture<P: Texel>(
        &self,
        picture: &ImageBuffer<P, Vec<P::Subpixel>>,
    ) -> Result<Image<P::Subpixel>> {
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        // The container may be longer than the picture.
        let channels = &picture.as_raw()[..width * height * usize::from(P::CHANNEL_COUNT)];
        self.image_from(Shape::D2(width, height), P::ORDER, P::CHANNEL, channels)
    }
}

impl<T: Pod> Image<T> {
    /// A copy of a 2D image, whose channels must be those of `P`.
    pub fn to_picture<P: Texel<Subpixel = T>>(&self) -> Result<ImageBuffer<P, Vec<T>>> {
        match (self.shape(), self.order()) {
            (Shape::D2(width, height), order) if order == P::ORDER => {
                Ok(ImageBuffer::from_raw(width as u32, height as u32, self.to_vec()?)
                    .expect("it has that many channels"))
            }
            (shape, order) => {
                Err(Error::new(error!(InvalidValue, "a picture of {:?} cannot hold {shape:?} of {order:?}", P::ORDER)))
            }
        }
    }
}

//! Image formats, as data.

use half::f16;

use super::ImageKind;
use crate::{Result, bail, ensure};

/// A channel order and a channel type. The numbers are the specification's, which kernels see too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: u32,
    pub channel: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Snorm,
    Unorm,
    Signed,
    Unsigned,
    Float,
}
use Encoding::{Float, Signed, Snorm, Unorm, Unsigned};

/// Each channel type's number, encoding and size in bytes.
const CHANNELS: [(u32, Encoding, usize); 12] = [
    (0x10D0, Snorm, 1),
    (0x10D1, Snorm, 2),
    (0x10D2, Unorm, 1),
    (0x10D3, Unorm, 2),
    (0x10D7, Signed, 1),
    (0x10D8, Signed, 2),
    (0x10D9, Signed, 4),
    (0x10DA, Unsigned, 1),
    (0x10DB, Unsigned, 2),
    (0x10DC, Unsigned, 4),
    (0x10DD, Float, 2),
    (0x10DE, Float, 4),
];

/// The channel types that an order can have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Any,
    Bytes,
    NotInteger,
    Depth,
    Srgb,
}

/// Each order's name, number, family, and the components of a colour that it stores.
const ORDERS: [(&str, u32, Family, &[usize]); 13] = [
    ("R", 0x10B0, Family::Any, &[0]),
    ("A", 0x10B1, Family::Any, &[3]),
    ("RG", 0x10B2, Family::Any, &[0, 1]),
    ("RA", 0x10B3, Family::Any, &[0, 3]),
    ("RGBA", 0x10B5, Family::Any, &[0, 1, 2, 3]),
    ("BGRA", 0x10B6, Family::Bytes, &[2, 1, 0, 3]),
    ("ARGB", 0x10B7, Family::Bytes, &[3, 0, 1, 2]),
    ("INTENSITY", 0x10B8, Family::NotInteger, &[0]),
    ("LUMINANCE", 0x10B9, Family::NotInteger, &[0]),
    ("DEPTH", 0x10BD, Family::Depth, &[0]),
    ("sRGBA", 0x10C1, Family::Srgb, &[0, 1, 2, 3]),
    ("sBGRA", 0x10C2, Family::Srgb, &[2, 1, 0, 3]),
    ("ABGR", 0x10C3, Family::Bytes, &[3, 2, 1, 0]),
];

impl Family {
    fn admits(self, encoding: Encoding, bytes: usize) -> bool {
        match self {
            Self::Any => true,
            Self::Bytes => bytes == 1,
            Self::NotInteger => !matches!(encoding, Signed | Unsigned),
            Self::Depth => matches!((encoding, bytes), (Unorm, 2) | (Float, 4)),
            Self::Srgb => (encoding, bytes) == (Unorm, 1),
        }
    }
}

/// How a supported format stores a pixel.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    family: Family,
    components: &'static [usize],
    encoding: Encoding,
    bytes: usize,
}

impl Format {
    /// The formats for images of one kind, which kernels will write or only read.
    pub fn supported(kind: ImageKind, is_written: bool) -> impl Iterator<Item = Self> {
        let all = ORDERS.iter().flat_map(|&(_, order, ..)| CHANNELS.map(|(channel, ..)| Self { order, channel }));
        all.filter(move |format| format.find().is_some_and(|layout| layout.suits(kind) && layout.allows(is_written)))
    }

    /// Whether a device with these settings has it, if we do.
    pub fn is_on(self, device: &crate::Emulation) -> bool {
        let is_lacked = device.vendor().is_some_and(|vendor| vendor.missing_orders.contains(&self.order));
        !is_lacked && (!self.find().is_some_and(Layout::is_depth) || device.accepts("cl_khr_depth_images"))
    }

    fn find(self) -> Option<Layout> {
        let &(_, _, family, components) = ORDERS.iter().find(|order| order.1 == self.order)?;
        let &(_, encoding, bytes) = CHANNELS.iter().find(|channel| channel.0 == self.channel)?;
        family.admits(encoding, bytes).then_some(Layout { family, components, encoding, bytes })
    }

    pub(super) fn layout(self) -> Result<Layout> {
        if let Some(layout) = self.find() {
            return Ok(layout);
        }
        // What the specification defines and we lack: the orders RGB and sRGB, those with a padding channel, and the
        // packed types.
        let is_defined = match (self.order, self.channel) {
            (0x10B4 | 0x10BC, 0x10D4..=0x10D6) | (0x10B5, 0x10E0) | (0x10BF | 0x10C0, 0x10D2) => true,
            (0x10BA | 0x10BB, channel) => CHANNELS.iter().any(|known| known.0 == channel),
            _ => false,
        };
        ensure!(is_defined, InvalidImageFormatDescriptor, "{self} is not an image format");
        bail!(ImageFormatNotSupported, "the device does not support {self}")
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match ORDERS.iter().find(|order| order.1 == self.order) {
            Some((name, ..)) => write!(formatter, "order CL_{name}")?,
            None => write!(formatter, "order {:#x}", self.order)?,
        }
        write!(formatter, " with channel type {:#x}", self.channel)
    }
}

impl Layout {
    pub(super) fn pixel_size(self) -> usize {
        self.components.len() * self.bytes
    }

    pub(super) fn is_depth(self) -> bool {
        self.family == Family::Depth
    }

    pub(super) fn suits(self, kind: ImageKind) -> bool {
        !self.is_depth() || matches!(kind, ImageKind::TwoD | ImageKind::TwoDArray)
    }

    fn allows(self, is_written: bool) -> bool {
        !is_written || self.family != Family::Srgb
    }

    /// Whether an image of one layout may view the pixels of the other: they differ at most in what the numbers mean.
    pub(super) fn stores_like(self, other: Self) -> bool {
        let is_grey = |layout: Self| layout.family == Family::NotInteger;
        (self.components, self.encoding, self.bytes) == (other.components, other.encoding, other.bytes)
            && is_grey(self) == is_grey(other)
    }

    /// A pixel's bytes. The colour's components are the bits of floats or integers, as `write_image*` takes them.
    pub(super) fn encode(self, color: [u32; 4]) -> Vec<u8> {
        let channels = self.components.iter().map(|&component| {
            let is_gamma = self.family == Family::Srgb && component < 3;
            let bits = color[component];
            self.encode_channel(if is_gamma { to_srgb(f32::from_bits(bits)).to_bits() } else { bits })
        });
        channels.flat_map(|channel| channel.to_le_bytes().into_iter().take(self.bytes)).collect()
    }

    fn encode_channel(self, bits: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - 8 * self.bytes);
        let signed_max = (unsigned_max / 2) as i32;
        let value = f32::from_bits(bits);
        // A cast from float saturates, and takes NaN to 0.
        match self.encoding {
            Unorm => ((value * unsigned_max as f32).round_ties_even() as u32).min(unsigned_max),
            Snorm => ((value * signed_max as f32).round_ties_even() as i32).clamp(-signed_max - 1, signed_max) as u32,
            Unsigned => bits.min(unsigned_max),
            Signed => (bits as i32).clamp(-signed_max - 1, signed_max) as u32,
            Float if self.bytes == 2 => f16::from_f32(value).to_bits().into(),
            Float => bits,
        }
    }
}

fn to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    fn encode(order: u32, channel: u32, color: [u32; 4]) -> Vec<u8> {
        Format { order, channel }.layout().unwrap().encode(color)
    }

    #[test]
    fn colours_are_reordered_rounded_and_saturated() {
        let floats = |color: [f32; 4]| color.map(f32::to_bits);
        assert_eq!(encode(0x10B6, 0x10D2, floats([0.2, 2.0, -1.0, f32::NAN])), [0, 255, 51, 0]);
        assert_eq!(encode(0x10C1, 0x10D2, floats([0.5, 0.001, 1.0, 0.5])), [188, 3, 255, 128]);
        assert_eq!(encode(0x10B2, 0x10D0, floats([-1.0, -2.0, 0.0, 0.0])), [0x81, 0x80]);
        assert_eq!(encode(0x10B3, 0x10D8, [-40000i32 as u32, 0, 0, 40000]), [0, 0x80, 0xff, 0x7f]);
        assert_eq!(encode(0x10B1, 0x10DD, floats([0.0, 0.0, 0.0, 1.0])), [0, 0x3c]);
    }

    #[test]
    fn unsupported_and_invalid_formats_are_told_apart() {
        let code = |order, channel| Format { order, channel }.layout().err().map(|error| error.code());
        assert_eq!(code(0x10B4, 0x10D4), Some(Code::ImageFormatNotSupported));
        assert_eq!(code(0x10B4, 0x10DE), Some(Code::InvalidImageFormatDescriptor));
        assert_eq!(code(0x10B6, 0x10DE), Some(Code::InvalidImageFormatDescriptor));
    }
}

//! Image formats, as data.

use lanecl_ir::half;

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

/// How a channel type differs from whole bytes for each channel.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    None,
    /// So many low bits of each channel are unused.
    Padded(u32),
    /// All channels of this order share one word. They have these widths, from its highest bits down.
    Word(u32, &'static [u32]),
    /// A run of so many pixels has a byte for the high bits of each, and one more for all their low bits.
    Raw(usize),
}

const R: u32 = 0x10B0;
const RG: u32 = 0x10B2;
const RGB: u32 = 0x10B4;
const RGBA: u32 = 0x10B5;
const ABGR: u32 = 0x10C3;

/// Each channel type's number, encoding, size in bytes and packing.
const CHANNELS: [(u32, Encoding, usize, Packing); 25] = [
    (0x10D0, Snorm, 1, Packing::None),
    (0x10D1, Snorm, 2, Packing::None),
    (0x10D2, Unorm, 1, Packing::None),
    (0x10D3, Unorm, 2, Packing::None),
    (0x10D7, Signed, 1, Packing::None),
    (0x10D8, Signed, 2, Packing::None),
    (0x10D9, Signed, 4, Packing::None),
    (0x10DA, Unsigned, 1, Packing::None),
    (0x10DB, Unsigned, 2, Packing::None),
    (0x10DC, Unsigned, 4, Packing::None),
    (0x10DD, Float, 2, Packing::None),
    (0x10DE, Float, 4, Packing::None),
    (0x10D4, Unorm, 2, Packing::Word(RGB, &[5, 6, 5])),
    (0x10D5, Unorm, 2, Packing::Word(RGB, &[5, 5, 5])),
    (0x10D6, Unorm, 4, Packing::Word(RGB, &[10, 10, 10])),
    (0x10E0, Unorm, 4, Packing::Word(RGBA, &[10, 10, 10, 2])),
    (0x10E5, Unorm, 4, Packing::Word(ABGR, &[2, 10, 10, 10])),
    (0x10E1, Unorm, 2, Packing::Padded(6)),
    (0x10E9, Unorm, 2, Packing::Padded(4)),
    (0x10EA, Unorm, 2, Packing::Padded(2)),
    (0x10E6, Unsigned, 2, Packing::Padded(6)),
    (0x10E7, Unsigned, 2, Packing::Padded(4)),
    (0x10E8, Unsigned, 2, Packing::Padded(2)),
    (0x10E3, Unsigned, 1, Packing::Raw(4)),
    (0x10E4, Unsigned, 1, Packing::Raw(2)),
];

/// The channel types that an order can have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Any,
    Bytes,
    NotInteger,
    Depth,
    Srgb,
    Packed,
}

/// Each order's name, number, family, and the components of a colour that it stores.
const ORDERS: [(&str, u32, Family, &[usize]); 14] = [
    ("R", R, Family::Any, &[0]),
    ("A", 0x10B1, Family::Any, &[3]),
    ("RG", RG, Family::Any, &[0, 1]),
    ("RA", 0x10B3, Family::Any, &[0, 3]),
    ("RGB", RGB, Family::Packed, &[0, 1, 2]),
    ("RGBA", RGBA, Family::Any, &[0, 1, 2, 3]),
    ("BGRA", 0x10B6, Family::Bytes, &[2, 1, 0, 3]),
    ("ARGB", 0x10B7, Family::Bytes, &[3, 0, 1, 2]),
    ("INTENSITY", 0x10B8, Family::NotInteger, &[0]),
    ("LUMINANCE", 0x10B9, Family::NotInteger, &[0]),
    ("DEPTH", 0x10BD, Family::Depth, &[0]),
    ("sRGBA", 0x10C1, Family::Srgb, &[0, 1, 2, 3]),
    ("sBGRA", 0x10C2, Family::Srgb, &[2, 1, 0, 3]),
    ("ABGR", ABGR, Family::Bytes, &[3, 2, 1, 0]),
];

impl Family {
    fn admits(self, encoding: Encoding, bytes: usize) -> bool {
        match self {
            Self::Any => true,
            Self::Bytes => bytes == 1,
            Self::NotInteger => !matches!(encoding, Signed | Unsigned),
            Self::Depth => matches!((encoding, bytes), (Unorm, 2) | (Float, 4)),
            Self::Srgb => (encoding, bytes) == (Unorm, 1),
            Self::Packed => false,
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
    packing: Packing,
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
        let extension = self.find().and_then(|layout| match layout.packing {
            Packing::Padded(_) => Some("cl_ext_image_unsigned_10x6_12x4_14x2"),
            Packing::Word(ABGR, _) => Some("cl_ext_image_unorm_int_2_101010"),
            Packing::Raw(_) => Some("cl_ext_image_raw10_raw12"),
            _ => layout.is_depth().then_some("cl_khr_depth_images"),
        });
        !is_lacked && extension.is_none_or(|extension| device.accepts(extension))
    }

    fn find(self) -> Option<Layout> {
        let &(_, _, family, components) = ORDERS.iter().find(|order| order.1 == self.order)?;
        let &(_, encoding, bytes, packing) = CHANNELS.iter().find(|channel| channel.0 == self.channel)?;
        let is_admitted = match packing {
            Packing::None => family.admits(encoding, bytes),
            Packing::Padded(_) => [R, RG, RGBA].contains(&self.order),
            Packing::Word(order, _) => self.order == order,
            Packing::Raw(_) => self.order == R,
        };
        is_admitted.then_some(Layout { family, components, encoding, bytes, packing })
    }

    /// The bytes of a pixel, rounded up. An image over a buffer is aligned to this.
    pub fn pixel_size(self) -> Result<usize> {
        self.layout().map(|layout| layout.pixel_size() + usize::from(layout.is_raw()))
    }

    pub(super) fn layout(self) -> Result<Layout> {
        if let Some(layout) = self.find() {
            return Ok(layout);
        }
        // What the specification defines and we lack: the order sRGB, and those with a padding channel.
        let is_defined = match (self.order, self.channel) {
            (0x10BC, 0x10D4..=0x10D6) | (0x10BF | 0x10C0, 0x10D2) => true,
            (0x10BA | 0x10BB, channel) => CHANNELS.iter().any(|known| known.0 == channel && known.3 == Packing::None),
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
        if let Packing::Word(..) = self.packing { self.bytes } else { self.components.len() * self.bytes }
    }

    /// The bytes of so many pixels, unless they end within a run of raw ones.
    pub(super) fn bytes_of(self, pixels: usize) -> Option<usize> {
        match self.packing {
            Packing::Raw(run) => pixels.is_multiple_of(run).then_some(pixels + pixels / run),
            _ => pixels.checked_mul(self.pixel_size()),
        }
    }

    pub(super) fn is_depth(self) -> bool {
        self.family == Family::Depth
    }

    pub(super) fn suits(self, kind: ImageKind) -> bool {
        !(self.is_depth() || self.is_raw()) || matches!(kind, ImageKind::TwoD | ImageKind::TwoDArray)
    }

    pub(super) fn is_raw(self) -> bool {
        matches!(self.packing, Packing::Raw(_))
    }

    /// Raw pixels share bytes, so work-items that wrote them would race.
    pub(super) fn allows(self, is_written: bool) -> bool {
        !is_written || !(self.family == Family::Srgb || self.is_raw())
    }

    /// Whether an image of one layout may view the pixels of the other: they differ at most in what the numbers mean.
    pub(super) fn stores_like(self, other: Self) -> bool {
        let is_grey = |layout: Self| layout.family == Family::NotInteger;
        (self.components, self.encoding, self.bytes, self.packing)
            == (other.components, other.encoding, other.bytes, other.packing)
            && is_grey(self) == is_grey(other)
    }

    /// The bytes of a pixel, or of a run of raw ones. The colour's components are the bits of floats or integers, as
    /// `write_image*` takes them.
    pub(super) fn encode(self, color: [u32; 4]) -> Vec<u8> {
        let channel = |&component: &usize, width: u32| {
            let is_gamma = self.family == Family::Srgb && component < 3;
            let bits = color[component];
            self.encode_channel(if is_gamma { to_srgb(f32::from_bits(bits)).to_bits() } else { bits }, width)
        };
        let bytes = |word: u32| word.to_le_bytes().into_iter().take(self.bytes);
        let padded = |low: u32| {
            self.components.iter().flat_map(|it| bytes(channel(it, 8 * self.bytes as u32 - low) << low)).collect()
        };
        match self.packing {
            Packing::None => padded(0),
            Packing::Padded(low) => padded(low),
            Packing::Word(_, widths) => bytes(
                self.components.iter().zip(widths).fold(0, |word, (it, &width)| word << width | channel(it, width)),
            )
            .collect(),
            Packing::Raw(run) => {
                let low = 8 / run as u32;
                let value = channel(&0, 8 + low);
                let lows = (0..run).fold(0, |byte, _| byte << low | (value & ((1 << low) - 1)));
                std::iter::repeat_n((value >> low) as u8, run).chain([lows as u8]).collect()
            }
        }
    }

    fn encode_channel(self, bits: u32, width: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - width);
        let signed_max = (unsigned_max / 2) as i32;
        let value = f32::from_bits(bits);
        // A cast from float saturates, and takes NaN to 0.
        match self.encoding {
            Unorm => ((value * unsigned_max as f32).round_ties_even() as u32).min(unsigned_max),
            Snorm => ((value * signed_max as f32).round_ties_even() as i32).clamp(-signed_max - 1, signed_max) as u32,
            Unsigned => bits.min(unsigned_max),
            Signed => (bits as i32).clamp(-signed_max - 1, signed_max) as u32,
            Float if self.bytes == 2 => half::from_f64(value.into()).into(),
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
        assert_eq!(encode(RGB, 0x10D4, floats([1.0, 0.0, 1.0, 0.0])), [0x1f, 0xf8]);
        assert_eq!(encode(ABGR, 0x10E5, floats([1.0, 0.0, 0.0, 1.0])), [0xff, 0x03, 0, 0xc0]);
        assert_eq!(encode(R, 0x10E6, [5000, 0, 0, 0]), [0xc0, 0xff]);
        assert_eq!(encode(R, 0x10E4, [0xabc, 0, 0, 0]), [0xab, 0xab, 0xcc]);
    }

    #[test]
    fn unsupported_and_invalid_formats_are_told_apart() {
        let code = |order, channel| Format { order, channel }.layout().err().map(|error| error.code());
        assert_eq!(code(0x10BC, 0x10D4), Some(Code::ImageFormatNotSupported));
        assert_eq!(code(0x10B4, 0x10DE), Some(Code::InvalidImageFormatDescriptor));
        assert_eq!(code(0x10B6, 0x10DE), Some(Code::InvalidImageFormatDescriptor));
    }
}

//! Images and samplers: from the command line and PNG files, and back to PNG.

use std::sync::Arc;

use lanecl_runtime::{self as rt, Addressing, Contents, Context, Format, Image, ImageKind, Memory, Sampler, Usage};
use png::{BitDepth, ColorType, Transformations};

use super::argument::{Array, zeroes};
use super::element::Element;

pub const MAGIC: &[u8] = b"\x89PNG";
const CL_RGBA: u32 = 0x10B5;

/// How an image stores each of its four channels.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    Unorm8 = 0x10D2,
    Unorm16 = 0x10D3,
    U8 = 0x10DA,
    U16 = 0x10DB,
    F32 = 0x10DE,
}

/// A 2D image in RGBA.
#[derive(Clone, Copy)]
pub struct Picture {
    width: usize,
    height: usize,
    channel: Channel,
}

impl Channel {
    /// The type that the user has named, or else the normalised one for a PNG of this depth.
    fn choose(named: Option<Element>, is_deep: bool) -> Result<Self, String> {
        match named.map(|it| (it.scalar.name, it.lanes)) {
            None => Ok(if is_deep { Self::Unorm16 } else { Self::Unorm8 }),
            Some(("uchar", 4)) => Ok(Self::U8),
            Some(("ushort", 4)) => Ok(Self::U16),
            Some(("float", 4)) => Ok(Self::F32),
            Some(_) => Err("an image's type is uchar4, ushort4 or float4".into()),
        }
    }

    fn element(self) -> Element {
        let name = match self {
            Self::Unorm8 | Self::U8 => "uchar4",
            Self::Unorm16 | Self::U16 => "ushort4",
            Self::F32 => "float4",
        };
        Element::named(name).expect("it is a vector type")
    }

    /// Stores a PNG's sample, out of 16 bits.
    fn store(self, sample: u16, bytes: &mut [u8]) {
        match self {
            Self::Unorm8 | Self::U8 => bytes[0] = (sample >> 8) as u8,
            Self::Unorm16 | Self::U16 => bytes.copy_from_slice(&sample.to_le_bytes()),
            Self::F32 => bytes.copy_from_slice(&(f32::from(sample) / 65535.0).to_le_bytes()),
        }
    }
}

impl Picture {
    /// `value` is a PNG file, or `blank:WIDTHxHEIGHT`.
    pub fn parse(value: &str, named: Option<Element>) -> Result<(Self, Array), String> {
        let Some(size) = value.strip_prefix("blank:") else {
            return Self::read(value, named).map_err(|reason| format!("cannot use {value}: {reason}"));
        };
        let sides = size.split_once('x').and_then(|(width, height)| Some((width.parse().ok()?, height.parse().ok()?)));
        let (width, height) = sides.ok_or("expected blank:WIDTHxHEIGHT")?;
        Self { width, height, channel: Channel::choose(named, false)? }.blank()
    }

    fn blank(self) -> Result<(Self, Array), String> {
        let (sides, element) = (1..=rt::limits::IMAGE_2D_SIDE, self.channel.element());
        if !sides.contains(&self.width) || !sides.contains(&self.height) {
            return Err(format!("an image's sides have 1 to {} pixels", sides.end()));
        }
        Ok((
            self,
            Array::new(element, vec![self.height, self.width], zeroes(self.width * self.height * element.size())?),
        ))
    }

    fn read(path: &str, named: Option<Element>) -> Result<(Self, Array), String> {
        let file = std::fs::read(path).map_err(|reason| reason.to_string())?;
        let mut decoder = png::Decoder::new(std::io::Cursor::new(file));
        decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
        let mut reader = decoder.read_info().map_err(|reason| reason.to_string())?;
        let ((color, depth), (width, height)) = (reader.output_color_type(), reader.info().size());
        let channel = Channel::choose(named, depth == BitDepth::Sixteen)?;
        let (picture, mut array) = Self { width: width as usize, height: height as usize, channel }.blank()?;
        let mut samples = zeroes(reader.output_buffer_size().unwrap_or(usize::MAX))?;
        reader.next_frame(&mut samples).map_err(|reason| reason.to_string())?;

        let (sample_bytes, size) = (depth as usize / 8, channel.element().size());
        let sources = if color == ColorType::Rgba { [0, 1, 2, 3] } else { [0, 0, 0, 1] };
        for (from, to) in samples.chunks(color.samples() * sample_bytes).zip(array.bytes.chunks_mut(size)) {
            for (source, to) in sources.into_iter().zip(to.chunks_mut(size / 4)) {
                // Repeating a byte scales it to 16 bits.
                let sample = &from[source * sample_bytes..][..sample_bytes];
                channel.store(u16::from_be_bytes([sample[0], sample[sample_bytes - 1]]), to);
            }
        }
        Ok((picture, array))
    }

    pub fn memory(self, context: Arc<Context>) -> rt::Result<Arc<Memory>> {
        let (format, size) = (Format { order: CL_RGBA, channel: self.channel as u32 }, [self.width, self.height, 1]);
        let request = Image { kind: ImageKind::TwoD, format, size, row_pitch: 0, slice_pitch: 0, mip_levels: 0 };
        // SAFETY: no pointer is given.
        unsafe { Memory::image(context, Usage::ALL, request, Contents::Zeroed) }
    }

    /// Floats are clamped to between 0 and 1, and get 16 bits.
    pub fn encode(self, pixels: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
        let from_float = |&bits: &[u8; 4]| ((f32::from_le_bytes(bits) * 65535.0).round() as u16).to_be_bytes();
        let (depth, samples) = match self.channel {
            Channel::Unorm8 | Channel::U8 => (BitDepth::Eight, pixels.to_vec()),
            Channel::Unorm16 | Channel::U16 => {
                (BitDepth::Sixteen, pixels.chunks(2).flat_map(|it| [it[1], it[0]]).collect())
            }
            Channel::F32 => (BitDepth::Sixteen, pixels.as_chunks().0.iter().flat_map(from_float).collect()),
        };
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(ColorType::Rgba);
        encoder.set_depth(depth);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&samples)?;
        writer.finish().map(|()| file)
    }
}

/// `value` has words with commas between them. The default is `nearest,clamp-to-edge`.
pub fn sampler(value: &str) -> Result<Sampler, String> {
    let (mut is_normalized, mut addressing, mut is_linear) = (false, Addressing::ClampToEdge, false);
    for word in value.split(',').map(str::trim) {
        match word {
            "nearest" | "linear" => is_linear = word == "linear",
            "normalized" => is_normalized = true,
            "none" => addressing = Addressing::None,
            "clamp-to-edge" => addressing = Addressing::ClampToEdge,
            "clamp" => addressing = Addressing::Clamp,
            "repeat" => addressing = Addressing::Repeat,
            "mirrored-repeat" => addressing = Addressing::MirroredRepeat,
            _ => {
                return Err(format!(
                    "'{word}' is none of nearest, linear, normalized, none, clamp-to-edge, clamp, repeat and mirrored-repeat"
                ));
            }
        }
    }
    if matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat) && !is_normalized {
        return Err("a sampler that repeats must be normalized".into());
    }
    Ok(Sampler::new(is_normalized, addressing, is_linear))
}

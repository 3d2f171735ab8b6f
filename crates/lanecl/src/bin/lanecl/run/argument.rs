//! From `NAME=VALUE` on the command line to the bytes of a kernel's argument.

use lanecl_runtime::{ArgKind, ElementClass, Emulation, KernelArg, Sampler, Space};

use super::element::{Class, Element, Scalar};
use super::layout::Layout;
use super::npy::{self, Header};
use super::picture::{self, Picture};
use crate::program::Sizes;

/// A longer buffer is shown by its ends.
const MOST_SHOWN: usize = 1024;
const SHOWN_AT_EACH_END: usize = 4;

/// `NAME=VALUE`, or `NAME:TYPE=VALUE`.
#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub element: Option<Element>,
    pub value: String,
}

impl std::str::FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (left, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
        let named = |name| Element::named(name).ok_or_else(|| format!("'{name}' is not a scalar or vector type"));
        let (name, element) = match left.split_once(':') {
            Some((name, element)) => (name, Some(named(element)?)),
            None => (left, None),
        };
        Ok(Self { name: name.into(), element, value: value.into() })
    }
}

pub enum Value {
    Bytes(Vec<u8>),
    Buffer(Array),
    Image(Picture, Array),
    Sampler(Sampler),
    /// A number of bytes.
    Local(usize),
}

pub struct Array {
    element: Element,
    pub header: Header,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn new(element: Element, mut shape: Vec<usize>, bytes: Vec<u8>) -> Self {
        shape.extend(Some(element.stored_lanes()).filter(|&lanes| lanes > 1));
        Self { element, header: Header::new(element.scalar, shape), bytes }
    }

    /// An array that `zeros:` or `range:` describes.
    fn generated(element: Element, shape: &str, is_range: bool) -> Result<Self, String> {
        let Sizes(shape) = shape.parse()?;
        let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        if count.saturating_mul(element.size()) > Emulation::NONE.max_allocation() {
            return Err(format!("a buffer has at most {} bytes", Emulation::NONE.max_allocation()));
        }
        let bytes = match is_range {
            true => element.parse((0..count * element.lanes).map(|number| number.to_string()))?,
            false => zeroes(count * element.size())?,
        };
        Ok(Self::new(element, shape, bytes))
    }

    /// `wanted` is the type that the kernel takes, if that is made of numbers.
    fn read(path: &str, wanted: Option<Element>, layout: Option<Layout>) -> Result<Self, String> {
        let mut bytes = std::fs::read(path).map_err(|reason| reason.to_string())?;
        let (header, data) = npy::decode(&bytes)?;
        layout.map_or(Ok(()), |layout| layout.check(&header))?;
        bytes.drain(..bytes.len() - data.len());
        let first = &header.item.fields[0];
        let element = match wanted {
            // Where the signs differ, the kernel has none.
            Some(wanted) if first.has_sign && !header.item.is_record => Element { scalar: first.scalar, ..wanted },
            Some(wanted) => wanted,
            None if header.item.is_record => Element { scalar: Scalar::BYTE, lanes: 1 },
            None => Element { scalar: first.scalar, lanes: if first.count == 2 { 2 } else { 1 } },
        };
        Ok(Self { element, header, bytes })
    }

    /// `bytes` as text, taken as elements of this array's type.
    pub fn format(&self, bytes: &[u8]) -> String {
        let size = self.element.size();
        let list = |part: &[u8]| part.chunks(size).map(|one| self.element.format(one)).collect::<Vec<_>>().join(", ");
        let (count, end) = (bytes.len() / size, SHOWN_AT_EACH_END * size);
        match count {
            ..=MOST_SHOWN => format!("[{}]", list(bytes)),
            _ => format!("[{}, ..., {}] ({count} elements)", list(&bytes[..end]), list(&bytes[bytes.len() - end..])),
        }
    }
}

pub fn zeroes(count: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(count).map_err(|_| format!("there is no memory for {count} bytes"))?;
    bytes.resize(count, 0);
    Ok(bytes)
}

impl Assignment {
    pub fn value_for(&self, parameter: &KernelArg) -> Result<Value, String> {
        match parameter.kind {
            ArgKind::Value { .. } | ArgKind::Aggregate { .. } => Ok(Value::Bytes(self.array(parameter)?.bytes)),
            ArgKind::Pointer(Space::Local) => {
                let count = self.value.parse().ok().filter(|&count: &usize| count > 0);
                let count = count.ok_or("local memory takes a number of elements")?;
                let size = match (self.element, parameter.element) {
                    (None, Some(declared)) => declared.size as usize,
                    _ => self.known_element(parameter)?.size(),
                };
                Ok(Value::Local(count.saturating_mul(size)))
            }
            ArgKind::Pointer(_) => self.array(parameter).map(Value::Buffer),
            ArgKind::Image(declared) if declared.name() == "image2d" => {
                Picture::parse(&self.value, self.element).map(|(picture, pixels)| Value::Image(picture, pixels))
            }
            ArgKind::Sampler => picture::sampler(&self.value).map(Value::Sampler),
            ArgKind::Image(_) => Err("of the images, this command passes only an image2d_t".into()),
            ArgKind::Pipe | ArgKind::Queue => Err("this command cannot pass a pipe or a queue".into()),
        }
    }

    fn array(&self, parameter: &KernelArg) -> Result<Array, String> {
        if std::path::Path::new(&self.value).extension().is_some_and(|it| it.eq_ignore_ascii_case("npy")) {
            let wanted = self.known_element(parameter).ok();
            // A SPIR-V module says `int` for either sign.
            let is_signless = parameter.element.is_none_or(|it| it.class == ElementClass::Signless);
            let has_sign = |it: Element| self.element.is_some() || !is_signless || it.scalar.class != Class::Signed;
            let layout = wanted.map(|it| Layout::of_numbers(it, has_sign(it))).or_else(|| Layout::of_struct(parameter));
            let array = Array::read(&self.value, wanted, layout);
            return array.map_err(|reason| format!("cannot use {}: {reason}", self.value));
        }
        let element = self.known_element(parameter)?;
        match self.value.split_once(':') {
            Some(("zeros", shape)) => Array::generated(element, shape, false),
            Some(("range", shape)) => Array::generated(element, shape, true),
            Some((other, _)) => Err(format!("expected zeros: or range:, not {other}:")),
            None => {
                let bytes = element.parse(self.value.split(','))?;
                Ok(Array::new(element, vec![bytes.len() / element.size()], bytes))
            }
        }
    }

    fn known_element(&self, parameter: &KernelArg) -> Result<Element, String> {
        self.element.or_else(|| Element::of(parameter)).ok_or_else(|| {
            format!(
                "it is not made of numbers: name a type, as in {}:float={}, or give a .npy file",
                self.name, self.value
            )
        })
    }
}

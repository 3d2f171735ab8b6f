//! What a front end knows of the built-in functions: their names and signatures.

use std::fmt;
use std::str::FromStr;

/// The table of built-in functions.
pub trait Library {
    /// The overloads of `name`, or none if it is no built-in. A build asks once for each name that it calls.
    fn overloads(&self, name: &str) -> Vec<Signature>;

    /// If a function, a type or a constant of the language is missing from this device: what it needs.
    fn missing(&self, _name: &str) -> Option<&'static str> {
        None
    }
}

/// A library without functions.
#[derive(Clone, Copy, Debug)]
pub struct NoLibrary;

impl Library for NoLibrary {
    fn overloads(&self, _name: &str) -> Vec<Signature> {
        Vec::new()
    }
}

/// A function that a library unit defines for programs to call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// Its name in OpenCL C.
    pub name: String,
    pub signature: Signature,
}

/// A table made straight from a library unit's exports, searched in order.
impl Library for Vec<Export> {
    fn overloads(&self, name: &str) -> Vec<Signature> {
        self.iter().filter(|export| export.name == name).map(|export| export.signature.clone()).collect()
    }
}

/// One overload. `Display` and `FromStr` give it a form on one line, for a table to store:
/// `SYMBOL WIDTHS RESULT PARAMETER...`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The name of the IR function.
    pub symbol: String,
    pub widths: Widths,
    pub result: ParamType,
    pub params: Vec<ParamType>,
}

/// The vector widths at which a function of scalars can be called, with all its parameters and its result widened.
/// A scalar argument converts to a vector, so `fmax(float4, float)` needs no overload of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Widths {
    /// Only as declared.
    Declared,
    /// As declared and at each vector width: `__attribute__((lanewise))`.
    All,
    /// At each vector width but not on scalars, as `isequal` needs: `__attribute__((lanewise_vectors))`.
    Vectors,
    /// At this width alone, as `convert_int4` needs.
    Only(u8),
}

/// The type of a parameter or a result. Enumerations such as `memory_order` appear as their integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamType {
    pub base: Base,
    /// If present, the type is a pointer to `base`.
    pub pointer: Option<Pointer>,
}

/// The qualifiers of what a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
}

/// A type that is no pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Void,
    /// A scalar, with one lane, or a vector.
    Number(Scalar, u8),
    Atomic(Scalar),
    AtomicFlag,
    Image(ImageKind, Access),
    Pipe(Access),
    Sampler,
    Event,
    ReserveId,
    Queue,
    DeviceEvent,
}

/// Declares an enumeration whose values have names.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident { $($value:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type { $($value,)* }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$value,)*];

            /// Its name in OpenCL C.
            pub fn name(self) -> &'static str {
                match self { $(Self::$value => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$value),)* _ => None }
            }
        }
    };
}

named! {
    /// An arithmetic type, in order of rank. `size_t` is `ULong`.
    Scalar {
        Bool = "bool", Char = "char", UChar = "uchar", Short = "short", UShort = "ushort", Int = "int", UInt = "uint",
        Long = "long", ULong = "ulong", Half = "half", Float = "float", Double = "double",
    }
}

named! {
    /// An address space.
    Space { Private = "private", Global = "global", Local = "local", Constant = "constant", Generic = "generic", }
}

named! {
    /// The access qualifier of an image or a pipe.
    Access { ReadOnly = "read_only", WriteOnly = "write_only", ReadWrite = "read_write", }
}

named! {
    /// An image type.
    ImageKind {
        D1 = "image1d_t", D1Array = "image1d_array_t", D1Buffer = "image1d_buffer_t", D2 = "image2d_t",
        D2Array = "image2d_array_t", D2Depth = "image2d_depth_t", D2ArrayDepth = "image2d_array_depth_t",
        D3 = "image3d_t",
    }
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Void => f.write_str("void"),
            Self::Number(scalar, 1) => f.write_str(scalar.name()),
            Self::Number(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Atomic(scalar) => write!(f, "atomic_{}", scalar.name()),
            Self::AtomicFlag => f.write_str("atomic_flag"),
            Self::Image(kind, access) => write!(f, "{}__{}", kind.name(), access.name()),
            Self::Pipe(access) => write!(f, "pipe__{}", access.name()),
            Self::Sampler => f.write_str("sampler_t"),
            Self::Event => f.write_str("event_t"),
            Self::ReserveId => f.write_str("reserve_id_t"),
            Self::Queue => f.write_str("queue_t"),
            Self::DeviceEvent => f.write_str("clk_event_t"),
        }
    }
}

impl Base {
    /// The scalar or vector type that `name` spells.
    pub(crate) fn number(name: &str) -> Option<(Scalar, u8)> {
        let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[element.len()..] {
            "" => 1,
            "2" => 2,
            "3" => 3,
            "4" => 4,
            "8" => 8,
            "16" => 16,
            _ => return None,
        };
        Scalar::from_name(element).filter(|&scalar| scalar != Scalar::Bool || lanes == 1).map(|scalar| (scalar, lanes))
    }

    fn parse(text: &str) -> Option<Self> {
        if let Some((scalar, lanes)) = Self::number(text) {
            return Some(Self::Number(scalar, lanes));
        }
        Some(match text {
            "void" => Self::Void,
            "atomic_flag" => Self::AtomicFlag,
            "sampler_t" => Self::Sampler,
            "event_t" => Self::Event,
            "reserve_id_t" => Self::ReserveId,
            "queue_t" => Self::Queue,
            "clk_event_t" => Self::DeviceEvent,
            _ => match text.split_once("__") {
                Some(("pipe", access)) => Self::Pipe(Access::from_name(access)?),
                Some((kind, access)) => Self::Image(ImageKind::from_name(kind)?, Access::from_name(access)?),
                None => Self::Atomic(Scalar::from_name(text.strip_prefix("atomic_")?)?),
            },
        })
    }
}

/// One word: `float4`, or `float4*global,const` for a pointer.
impl fmt::Display for ParamType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.base.fmt(f)?;
        let Some(Pointer { space, is_const, is_volatile }) = self.pointer else { return Ok(()) };
        let flag = |set, text| if set { text } else { "" };
        write!(f, "*{}{}{}", space.name(), flag(is_const, ",const"), flag(is_volatile, ",volatile"))
    }
}

impl ParamType {
    fn parse(text: &str) -> Option<Self> {
        let Some((base, qualifiers)) = text.split_once('*') else {
            return Some(Self { base: Base::parse(text)?, pointer: None });
        };
        let mut words = qualifiers.split(',').peekable();
        let space = Space::from_name(words.next()?)?;
        let is_const = words.next_if_eq(&"const").is_some();
        let is_volatile = words.next_if_eq(&"volatile").is_some();
        Some(Self { base: Base::parse(base)?, pointer: Some(Pointer { space, is_const, is_volatile }) })
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.symbol)?;
        match self.widths {
            Widths::Declared => f.write_str("-"),
            Widths::All => f.write_str("all"),
            Widths::Vectors => f.write_str("vectors"),
            Widths::Only(lanes) => write!(f, "{lanes}"),
        }?;
        write!(f, " {}", self.result)?;
        self.params.iter().try_for_each(|param| write!(f, " {param}"))
    }
}

/// The text is not what a [`Signature`] prints.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed signature '{0}'")]
pub struct MalformedSignature(String);

impl FromStr for Signature {
    type Err = MalformedSignature;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let mut words = text.split(' ');
            let symbol = words.next()?.to_owned();
            let widths = match words.next()? {
                "-" => Widths::Declared,
                "all" => Widths::All,
                "vectors" => Widths::Vectors,
                lanes => Widths::Only(lanes.parse().ok()?),
            };
            let result = ParamType::parse(words.next()?)?;
            Some(Self { symbol, widths, result, params: words.map(ParamType::parse).collect::<Option<_>>()? })
        };
        parse().ok_or_else(|| MalformedSignature(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_survive_their_text_form() {
        for text in [
            "f all float float int",
            "g 4 void atomic_int*generic,volatile float16*constant,const atomic_flag*local,const,volatile",
            "h - uint4 image2d_array_t__read_write sampler_t pipe__write_only event_t reserve_id_t",
        ] {
            assert_eq!(text.parse::<Signature>().unwrap().to_string(), text);
        }
        assert!("f all float5".parse::<Signature>().is_err());
    }
}

//! The types of OpenCL C, their layout, and their names in messages.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::token::{Names, Symbol};
use crate::{Access, Base, ImageKind, ParamType, Pointer, Scalar, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointerId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);

impl RecordId {
    pub fn index(self) -> u32 {
        self.0
    }
}

/// A type without qualifiers. Types are interned, so equal types compare equal. An enumeration is its integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A scalar, with one lane, or a vector.
    Number(Scalar, u8),
    Pointer(PointerId),
    Array(ArrayId),
    Record(RecordId),
    Atomic(Scalar),
    AtomicFlag,
    Image(ImageKind, Access),
    /// The id is that of a pointer to the packet's type.
    Pipe(PointerId, Access),
    Sampler,
    Event,
    ReserveId,
    Queue,
    DeviceEvent,
    /// What a declaration says of a block, as an index into the signatures. No value has this type: each block is a
    /// struct of what it has captured, which also tells which function it calls.
    Block(u32),
}

impl Type {
    pub const BOOL: Self = Self::Number(Scalar::Bool, 1);
    pub const CHAR: Self = Self::Number(Scalar::Char, 1);
    pub const INT: Self = Self::Number(Scalar::Int, 1);
    pub const UINT: Self = Self::Number(Scalar::UInt, 1);
    pub const LONG: Self = Self::Number(Scalar::Long, 1);
    pub const ULONG: Self = Self::Number(Scalar::ULong, 1);
    pub const FLOAT: Self = Self::Number(Scalar::Float, 1);
    pub const DOUBLE: Self = Self::Number(Scalar::Double, 1);

    /// The scalar or vector type that a predefined name such as `uint4` or `size_t` stands for.
    pub fn number_named(name: &str) -> Option<Self> {
        match name {
            "size_t" | "uintptr_t" => Some(Self::ULONG),
            "ptrdiff_t" | "intptr_t" => Some(Self::LONG),
            _ => Base::number(name).map(|(scalar, lanes)| Self::Number(scalar, lanes)),
        }
    }

    /// The type of each lane of a scalar or a vector.
    pub fn element(self) -> Option<Scalar> {
        match self {
            Self::Number(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// 1 for all but vectors.
    pub fn lanes(self) -> u8 {
        match self {
            Self::Number(_, lanes) => lanes,
            _ => 1,
        }
    }

    /// A vector's element, a scalar at another width, or any other type itself.
    pub fn with_lanes(self, lanes: u8) -> Self {
        self.element().map_or(self, |scalar| Self::Number(scalar, lanes))
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    /// Whether it is a number but no vector.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Number(_, 1))
    }

    pub fn is_integer(self) -> bool {
        self.is_arithmetic() && !self.has_floats()
    }

    pub fn has_floats(self) -> bool {
        self.element().is_some_and(Scalar::is_float)
    }

    pub fn has_integers(self) -> bool {
        self.element().is_some_and(|scalar| !scalar.is_float())
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    /// Whether its values live in memory and not in the IR's values.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }

    /// What a comparison of two of these gives.
    pub fn truth(self) -> Self {
        match self {
            Self::Number(scalar, lanes @ 2..) => Self::Number(scalar.signed_integer(), lanes),
            _ => Self::INT,
        }
    }
}

impl Scalar {
    pub(crate) fn is_float(self) -> bool {
        self >= Self::Half
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub(crate) fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }

    /// The signed integer of the same size.
    pub(crate) fn signed_integer(self) -> Self {
        [Self::Char, Self::Short, Self::Int, Self::Long][self.bytes().ilog2() as usize]
    }

    /// After the integer promotions.
    pub(crate) fn promoted(self) -> Self {
        self.max(Self::Int)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Always known for an object and for what a pointer points to.
    pub space: Option<Space>,
    /// The space of the lvalue that `typeof` took this from. It holds only where a declaration could name it, so that
    /// `typeof(p[i]) copy` declares a private variable.
    pub inferred_space: Option<Space>,
    /// The logarithm of an alignment that replaces the type's own.
    pub align: Option<u8>,
}

/// The qualifiers of an array's elements are kept on the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, qualifiers: Qualifiers::default() }
    }
}

impl Qualified {
    pub fn space(self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    pub fn in_space(mut self, space: Space) -> Self {
        (self.qualifiers.space, self.qualifiers.inferred_space) = (Some(space), None);
        self
    }

    pub fn aligned(mut self, bytes: u32) -> Self {
        self.qualifiers.align = Some(bytes.ilog2() as u8);
        self
    }

    /// Another type with these qualifiers.
    pub fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    pub fn is_read_only(self) -> bool {
        self.qualifiers.is_const || self.space() == Space::Constant
    }
}

#[derive(Clone, Copy)]
pub struct Array {
    pub element: Type,
    pub length: Option<u64>,
    pub element_size: u64,
    align: u32,
}

#[derive(Clone, Copy)]
pub struct Field {
    /// Absent for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub offset: u64,
}

pub struct Record {
    pub is_union: bool,
    pub tag: Option<Symbol>,
    pub fields: Vec<Field>,
    /// For each member's name, the field that it is or that has it among its anonymous members.
    pub indices: FxHashMap<Symbol, usize>,
    /// Absent until the record is defined.
    pub size: Option<u64>,
    pub align: u32,
}

#[derive(Default)]
pub struct Types {
    pointees: Vec<Qualified>,
    pointer_ids: FxHashMap<Qualified, PointerId>,
    arrays: Vec<Array>,
    array_ids: FxHashMap<(Type, Option<u64>), ArrayId>,
    records: Vec<Record>,
    /// Each has the result and then the parameters.
    signatures: Vec<Vec<Type>>,
    signature_ids: FxHashMap<Vec<Type>, u32>,
}

impl Types {
    pub fn pointer_id(&mut self, pointee: Qualified) -> PointerId {
        *self.pointer_ids.entry(pointee).or_insert_with(|| {
            self.pointees.push(pointee);
            PointerId(self.pointees.len() as u32 - 1)
        })
    }

    pub fn pointer_to(&mut self, pointee: Qualified) -> Type {
        Type::Pointer(self.pointer_id(pointee))
    }

    /// What a pointer points to, or what a pipe carries.
    pub fn target(&self, id: PointerId) -> Qualified {
        self.pointees[id.0 as usize]
    }

    pub fn pointee(&self, ty: Type) -> Option<Qualified> {
        match ty {
            Type::Pointer(id) => Some(self.target(id)),
            _ => None,
        }
    }

    /// `element` has a size.
    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        let array =
            Array { element, length, element_size: self.size(element).unwrap_or(0), align: self.align(element) };
        Type::Array(*self.array_ids.entry((element, length)).or_insert_with(|| {
            self.arrays.push(array);
            ArrayId(self.arrays.len() as u32 - 1)
        }))
    }

    pub fn array(&self, id: ArrayId) -> Array {
        self.arrays[id.0 as usize]
    }

    /// What an array of any rank is made of, or any other type itself.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Type::Array(id) = ty {
            ty = self.array(id).element;
        }
        ty
    }

    pub fn block(&mut self, result: Type, params: impl Iterator<Item = Type>) -> Type {
        let signature: Vec<Type> = [result].into_iter().chain(params).collect();
        Type::Block(*self.signature_ids.entry(signature).or_insert_with_key(|signature| {
            self.signatures.push(signature.clone());
            self.signatures.len() as u32 - 1
        }))
    }

    /// Appends a member to a struct that the compiler makes, and gives its offset.
    pub fn add_field(&mut self, id: RecordId, name: Symbol, ty: Type) -> u64 {
        let (size, align) = (self.size(ty).unwrap_or(0), self.align(ty));
        let last = self.record(id).fields.last();
        let end = last.map_or(0, |last| last.offset + self.size(last.ty.ty).unwrap_or(0));
        let (offset, record) = (end.next_multiple_of(align.into()), self.record_mut(id));
        record.indices.insert(name, record.fields.len());
        record.fields.push(Field { name: Some(name), ty: ty.into(), offset });
        record.align = record.align.max(align);
        record.size = Some((offset + size).max(1).next_multiple_of(record.align.into()));
        offset
    }

    pub fn add_record(&mut self, is_union: bool, tag: Option<Symbol>) -> RecordId {
        let (fields, indices) = Default::default();
        self.records.push(Record { is_union, tag, fields, indices, size: None, align: 1 });
        RecordId(self.records.len() as u32 - 1)
    }

    pub fn record(&self, id: RecordId) -> &Record {
        &self.records[id.0 as usize]
    }

    pub fn record_mut(&mut self, id: RecordId) -> &mut Record {
        &mut self.records[id.0 as usize]
    }

    /// The fields that lead to the member `name` through anonymous ones, innermost first, each with its index.
    pub fn member_path(&self, id: RecordId, name: Symbol) -> Option<smallvec::SmallVec<[(usize, Field); 1]>> {
        let index = *self.record(id).indices.get(&name)?;
        let field = self.record(id).fields[index];
        let mut path = match (field.name, field.ty.ty) {
            (None, Type::Record(inner)) => self.member_path(inner, name)?,
            _ => smallvec::SmallVec::new(),
        };
        path.push((index, field));
        Some(path)
    }

    /// The array of unknown length that ends a struct, if it has one.
    pub fn flexible_array(&self, ty: Type) -> Option<(Array, u64)> {
        let Type::Record(id) = ty else { return None };
        let &Field { ty: Qualified { ty: Type::Array(array), .. }, offset, .. } = self.record(id).fields.last()? else {
            return None;
        };
        Some((self.array(array), offset)).filter(|(array, _)| array.length.is_none())
    }

    /// Absent for an incomplete type.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match ty {
            Type::Void | Type::Block(_) => None,
            Type::Array(id) => Some(self.array(id).length?.saturating_mul(self.array(id).element_size)),
            Type::Record(id) => self.record(id).size,
            _ => Some(self.align(ty).into()),
        }
    }

    pub fn align(&self, ty: Type) -> u32 {
        match ty {
            Type::Void => 1,
            Type::Number(scalar, lanes) => scalar.bytes() * u32::from(lanes).next_power_of_two(),
            Type::Atomic(scalar) => scalar.bytes(),
            Type::Array(id) => self.array(id).align,
            Type::Record(id) => self.record(id).align,
            Type::AtomicFlag | Type::Sampler => 4,
            Type::Pointer(_) | Type::Image(..) | Type::Pipe(..) | Type::Event | Type::ReserveId => 8,
            Type::Queue | Type::DeviceEvent | Type::Block(_) => 8,
        }
    }

    pub fn align_of(&self, ty: Qualified) -> u32 {
        ty.qualifiers.align.map_or_else(|| self.align(ty.ty), |log| 1 << log)
    }

    pub fn of_param(&mut self, param: ParamType) -> Type {
        let ty = match param.base {
            Base::Void => Type::Void,
            Base::Number(scalar, lanes) => Type::Number(scalar, lanes),
            Base::Atomic(scalar) => Type::Atomic(scalar),
            Base::AtomicFlag => Type::AtomicFlag,
            Base::Image(kind, access) => Type::Image(kind, access),
            Base::Pipe(access) => Type::Pipe(self.pointer_id(Type::Void.into()), access),
            Base::Sampler => Type::Sampler,
            Base::Event => Type::Event,
            Base::ReserveId => Type::ReserveId,
            Base::Queue => Type::Queue,
            Base::DeviceEvent => Type::DeviceEvent,
        };
        let Some(Pointer { space, is_const, is_volatile }) = param.pointer else { return ty };
        let qualifiers = Qualifiers { is_const, is_volatile, space: Some(space), ..Qualifiers::default() };
        self.pointer_to(Qualified { ty, qualifiers })
    }

    /// Absent for a type that no built-in can take.
    pub fn to_param(&self, ty: Type) -> Option<ParamType> {
        let pointee = self.pointee(ty);
        let base = match pointee.map_or(ty, |pointee| pointee.ty) {
            Type::Void => Base::Void,
            Type::Number(scalar, lanes) => Base::Number(scalar, lanes),
            Type::Atomic(scalar) => Base::Atomic(scalar),
            Type::AtomicFlag => Base::AtomicFlag,
            Type::Image(kind, access) => Base::Image(kind, access),
            Type::Pipe(_, access) => Base::Pipe(access),
            Type::Sampler => Base::Sampler,
            Type::Event => Base::Event,
            Type::ReserveId => Base::ReserveId,
            Type::Queue => Base::Queue,
            Type::DeviceEvent => Base::DeviceEvent,
            Type::Pointer(_) | Type::Array(_) | Type::Record(_) | Type::Block(_) => return None,
        };
        let pointer = pointee.map(|pointee| {
            let Qualifiers { is_const, is_volatile, .. } = pointee.qualifiers;
            Pointer { space: pointee.space(), is_const, is_volatile }
        });
        Some(ParamType { base, pointer })
    }

    /// The type as a program would write it.
    pub fn display(&self, ty: Type, names: &Names) -> String {
        let mut declarator = String::new();
        let mut inner = Qualified::from(ty);
        let qualifiers = |Qualifiers { is_const, is_volatile, space, .. }| {
            let words = [is_const.then_some("const"), is_volatile.then_some("volatile"), space.map(Space::name)];
            words.into_iter().flatten().flat_map(|word| [word, " "]).collect::<String>()
        };
        loop {
            match inner.ty {
                _ if declarator.len() > 200 => return format!("... {declarator}"),
                Type::Pointer(id) => {
                    declarator = format!("*{}{declarator}", qualifiers(inner.qualifiers));
                    inner = self.target(id);
                }
                Type::Array(id) => {
                    if declarator.starts_with('*') {
                        declarator = format!("({declarator})");
                    }
                    let Array { element, length, .. } = self.array(id);
                    _ = write!(declarator, "[{}]", length.map_or(String::new(), |length| length.to_string()));
                    inner.ty = element;
                }
                _ => break,
            }
        }
        let base = match inner.ty {
            Type::Record(id) => {
                let Record { is_union, tag, .. } = self.record(id);
                let tag = tag.map_or("(unnamed)", |tag| names.text(tag));
                format!("{} {tag}", if *is_union { "union" } else { "struct" })
            }
            Type::Image(kind, access) => format!("{} {}", access.name(), kind.name()),
            Type::Pipe(_, access) => format!("{} pipe", access.name()),
            Type::Block(id) => {
                let shown: Vec<_> = self.signatures[id as usize].iter().map(|&ty| self.display(ty, names)).collect();
                format!("{} (^)({})", shown[0], shown[1..].join(", "))
            }
            simple => self.to_param(simple).map(|param| param.to_string()).unwrap_or_default(),
        };
        format!("{}{base} {declarator}", qualifiers(inner.qualifiers)).trim_end().to_owned()
    }
}

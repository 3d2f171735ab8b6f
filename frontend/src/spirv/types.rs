//! Types, with OpenCL C's layout.

use ::spirv::{Decoration, Dim, Op, StorageClass};
use lanecl_ir as ir;

use super::binary::Instruction;
use super::declarations::Declarations;
use super::{Result, refuse};
use crate::{Access, Base, ImageKind, Scalar};

const MAX_SIZE: u64 = 1 << 40;
/// The specification's limit on nested structs, which bounds recursion over a type.
const MAX_DEPTH: u8 = 255;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Void,
    /// A scalar or vector with this many bits in a lane. An integer of an odd width is held zero-extended.
    Number(u32),
    /// With the id of what it points to, which may be declared later.
    Pointer(u32),
    /// The id of the element, and the length.
    Array(u32, u64),
    /// An index into [`Declarations::structs`].
    Struct(usize),
    /// An image, a sampler, an event, a queue, a pipe or a reservation.
    Handle(Base),
    /// What has no values in memory: an opaque struct, a function, or an image with its sampler.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub kind: Kind,
    /// What holds a value. For an aggregate, that is the address of a copy that never changes.
    pub ir: ir::Type,
    pub size: u64,
    pub align: u32,
    depth: u8,
}

impl Type {
    fn new(kind: Kind, ir: ir::Type) -> Self {
        let size = stored(ir).lane_bytes() * u32::from(ir.lanes).next_power_of_two();
        Self { kind, ir, size: size.into(), align: size.max(1), depth: 0 }
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }

    /// The width of an integer that does not fill its lane.
    pub fn odd_width(self) -> Option<u32> {
        match self.kind {
            Kind::Number(bits) if bits != self.ir.lane_bits() => Some(bits),
            _ => None,
        }
    }

    /// The bits of a lane that hold its value.
    pub fn mask(self) -> u64 {
        self.odd_width().map_or(self.ir.lane_mask(), |bits| (1 << bits) - 1)
    }

    pub fn signed(self, bits: u64) -> i64 {
        let spare = self.mask().leading_zeros() % 64;
        (bits << spare) as i64 >> spare
    }
}

/// The type that a value has in memory and as an argument.
pub fn stored(ty: ir::Type) -> ir::Type {
    if ty.is_bool() { ty.with_scalar(ir::Scalar::I8) } else { ty }
}

/// The type of OpenCL C with these lanes.
pub fn c_scalar(ty: ir::Type, signed: bool) -> Option<Scalar> {
    let suits = |scalar: &Scalar| {
        crate::emit::scalar_type(*scalar) == ty.lane() && (scalar.is_float() || scalar.is_signed() == signed)
    };
    Scalar::ALL.iter().copied().rfind(suits)
}

fn space(class: u32) -> Result<ir::Space> {
    Ok(match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Input) => ir::Space::Private,
        Some(StorageClass::CrossWorkgroup | StorageClass::CodeSectionINTEL) => ir::Space::Global,
        Some(StorageClass::UniformConstant) => ir::Space::Constant,
        Some(StorageClass::Workgroup) => ir::Space::Local,
        Some(StorageClass::Generic) => ir::Space::Generic,
        _ => refuse!("storage class {class} is not supported"),
    })
}

fn access(qualifier: u32) -> Result<Access> {
    match Access::ALL.get(qualifier as usize) {
        Some(&access) => Ok(access),
        None => refuse!("{qualifier} is no access qualifier"),
    }
}

fn image(inst: Instruction<'_>) -> Result<Base> {
    let kind = match (Dim::from_u32(inst.word(2)?), inst.word(3)? == 1, inst.word(4)? == 1, inst.word(5)?) {
        (Some(Dim::Dim1D), false, false, 0) => ImageKind::D1,
        (Some(Dim::Dim1D), false, true, 0) => ImageKind::D1Array,
        (Some(Dim::DimBuffer), false, false, 0) => ImageKind::D1Buffer,
        (Some(Dim::Dim2D), false, false, 0) => ImageKind::D2,
        (Some(Dim::Dim2D), false, true, 0) => ImageKind::D2Array,
        (Some(Dim::Dim2D), true, false, 0) => ImageKind::D2Depth,
        (Some(Dim::Dim2D), true, true, 0) => ImageKind::D2ArrayDepth,
        (Some(Dim::Dim3D), false, false, 0) => ImageKind::D3,
        _ => refuse!("this kind of image is not supported"),
    };
    Ok(Base::Image(kind, access(inst.word(8).unwrap_or(0))?))
}

impl Declarations<'_> {
    pub fn ty(&self, id: u32) -> Result<Type> {
        match self.types.get(&id) {
            Some(&ty) => Ok(ty),
            None => refuse!("%{id} is not a type"),
        }
    }

    pub fn pointee(&self, pointer: Type) -> Result<Type> {
        let Kind::Pointer(id) = pointer.kind else { refuse!("an operand is not a pointer") };
        self.ty(id)
    }

    /// The type of the elements of an array or a vector.
    pub fn element(&self, ty: Type) -> Result<Type> {
        match ty.kind {
            Kind::Array(element, _) => self.ty(element),
            Kind::Number(_) if ty.ir.is_vector() => Ok(Type::new(ty.kind, ty.ir.lane())),
            _ => refuse!("an index goes into what is no array or vector"),
        }
    }

    /// The type and offset of a part of a composite.
    pub fn part(&self, ty: Type, index: u64) -> Result<(Type, u64)> {
        let length = match ty.kind {
            Kind::Struct(id) => self.structs[id].len() as u64,
            Kind::Array(_, length) => length,
            _ => ty.ir.lanes.into(),
        };
        match ty.kind {
            _ if index >= length => refuse!("index {index} is past the end of its composite"),
            Kind::Struct(id) => {
                let (member, offset) = self.structs[id][index as usize];
                Ok((self.ty(member)?, offset))
            }
            _ => self.element(ty).map(|element| (element, index * element.size)),
        }
    }

    /// Reads an instruction if it declares a type, and says whether it does.
    pub fn declare_type(&mut self, inst: Instruction<'_>) -> Result<bool> {
        let pointer = |pointee| Ok(Type::new(Kind::Pointer(pointee), ir::Type::ptr(space(inst.word(1)?)?)));
        let handle = |base, ir| Type::new(Kind::Handle(base), ir);
        let ty = match inst.op {
            Op::TypeVoid => Type::new(Kind::Void, ir::Type::VOID),
            Op::TypeBool => Type::new(Kind::Number(1), ir::Type::BOOL),
            Op::TypeInt => match inst.word(1)? {
                bits @ 1..=64 => {
                    let scalar = ir::Scalar::int(bits.next_power_of_two()).unwrap_or(ir::Scalar::I8);
                    Type::new(Kind::Number(bits), ir::Type::new(scalar, 1))
                }
                bits => refuse!("integers of {bits} bits are not supported"),
            },
            Op::TypeFloat => match inst.rest(1) {
                [16] => Type::new(Kind::Number(16), ir::Type::F16),
                [32] => Type::new(Kind::Number(32), ir::Type::F32),
                [64] => Type::new(Kind::Number(64), ir::Type::F64),
                _ => refuse!("this floating type is not supported"),
            },
            Op::TypeVector => match (self.ty(inst.word(1)?)?, inst.word(2)?) {
                (Type { kind: kind @ Kind::Number(_), ir, .. }, lanes @ (2..=4 | 8 | 16)) if !ir.is_vector() => {
                    Type::new(kind, ir.with_lanes(lanes as u16))
                }
                _ => refuse!("a vector has 2, 3, 4, 8 or 16 numbers"),
            },
            Op::TypePointer => pointer(inst.word(2)?)?,
            Op::TypeForwardPointer => pointer(0)?,
            Op::TypeArray => {
                let (element, length) = (self.ty(inst.word(1)?)?, self.integer(inst.word(2)?)?);
                aggregate(
                    Kind::Array(inst.word(1)?, length),
                    element.size.saturating_mul(length),
                    element.align,
                    element.depth,
                )?
            }
            Op::TypeStruct => self.structure(inst)?,
            Op::TypeImage => handle(image(inst)?, ir::Type::ptr(ir::Space::Constant)),
            Op::TypePipe => handle(Base::Pipe(access(inst.word(1)?)?), ir::Type::ptr(ir::Space::Global)),
            Op::TypeSampler => handle(Base::Sampler, ir::Type::I32),
            Op::TypeEvent => handle(Base::Event, ir::Type::I64),
            Op::TypeReserveId => handle(Base::ReserveId, ir::Type::I64),
            Op::TypeQueue => handle(Base::Queue, ir::Type::I64),
            Op::TypeDeviceEvent => handle(Base::DeviceEvent, ir::Type::I64),
            Op::TypeOpaque | Op::TypeFunction | Op::TypeSampledImage => Type::new(Kind::Other, ir::Type::VOID),
            _ => return Ok(false),
        };
        let id = inst.word(0)?;
        if self
            .types
            .insert(id, ty)
            .is_some_and(|earlier| earlier.kind != Kind::Pointer(0) || earlier.ir != ty.ir || ty.is_aggregate())
        {
            refuse!("%{id} is defined twice");
        }
        Ok(true)
    }

    fn structure(&mut self, inst: Instruction<'_>) -> Result<Type> {
        let is_packed = self.decoration(inst.word(0)?, Decoration::CPacked).is_some();
        let (mut size, mut align, mut depth) = (0u64, 1, 0);
        let mut members = Vec::new();
        for &id in inst.rest(1) {
            let member = self.ty(id)?;
            let own_align = if is_packed { 1 } else { member.align };
            let offset = size.next_multiple_of(own_align.into());
            members.push((id, offset));
            (size, align, depth) = (offset + member.size, align.max(own_align), depth.max(member.depth));
        }
        self.structs.push(members);
        aggregate(Kind::Struct(self.structs.len() - 1), size.next_multiple_of(align.into()), align, depth)
    }
}

fn aggregate(kind: Kind, size: u64, align: u32, inner_depth: u8) -> Result<Type> {
    if size > MAX_SIZE || inner_depth == MAX_DEPTH {
        refuse!("the type is too large or nested too deeply");
    }
    Ok(Type { kind, ir: ir::Type::ptr(ir::Space::Private), size, align, depth: inner_depth + 1 })
}

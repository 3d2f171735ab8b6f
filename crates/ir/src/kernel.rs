//! What the host can ask about a kernel and its arguments.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Space, named_enum};

named_enum! {
    ImageType {
        Image1d = "image1d",
        Image1dBuffer = "image1d_buffer",
        Image1dArray = "image1d_array",
        Image2d = "image2d",
        Image2dArray = "image2d_array",
        Image2dDepth = "image2d_depth",
        Image2dArrayDepth = "image2d_array_depth",
        Image3d = "image3d",
    }
}

named_enum! {
    AccessQualifier {
        None = "none",
        ReadOnly = "read_only",
        WriteOnly = "write_only",
        ReadWrite = "read_write",
    }
}

named_enum! {
    ElementClass {
        Signed = "signed",
        Unsigned = "unsigned",
        Signless = "signless",
        Float = "float",
        Other = "other",
    }
}

/// The type of an argument's value, or of what it points to, with no typedef in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArgElement {
    pub class: ElementClass,
    /// In bytes. A 3-vector's is a 4-vector's.
    pub size: u64,
    /// 1 for all but a vector.
    pub lanes: u8,
}

/// A member of a struct that an argument is or points to. Nested structs are flattened, and a union is not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArgMember {
    pub name: String,
    pub offset: u64,
    pub element: ArgElement,
    /// 1 for all but an array.
    pub count: u64,
}

impl ArgMember {
    /// Flattening visits no more members than this, since arrays of structs multiply them.
    pub const MOST: usize = 1024;
}

/// How an argument is set, and how it reaches the kernel's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgKind {
    /// A scalar or vector, as itself. A 3-vector's size is a 4-vector's.
    Value { size: u32 },
    /// A struct or union, as a private pointer to a copy that the work-item may change.
    Aggregate { size: u32, align: u32 },
    /// A `global`, `constant` or `local` pointer.
    Pointer(Space),
    /// A `constant` pointer to an [`ImageDescriptor`](crate::abi::ImageDescriptor).
    Image(ImageType),
    /// An `i32` of [`sampler`](crate::abi::sampler) bits.
    Sampler,
    /// A `global` pointer.
    Pipe,
    /// An `i64` that names a device queue.
    Queue,
}

/// One argument, as `clGetKernelArgInfo` describes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelArg {
    pub name: String,
    pub type_name: String,
    pub kind: ArgKind,
    /// `None` for a handle, and for a pointer to a type of unknown size.
    pub element: Option<ArgElement>,
    /// The layout of a struct, so that a host's records can be checked. Empty if unknown, as in the text form.
    pub members: Arc<[ArgMember]>,
    pub access: AccessQualifier,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

impl KernelArg {
    /// One that no source declares.
    pub fn implicit(name: &str, kind: ArgKind) -> Self {
        Self {
            name: name.into(),
            type_name: String::new(),
            kind,
            element: None,
            members: Arc::default(),
            access: AccessQualifier::None,
            is_const: false,
            is_restrict: false,
            is_volatile: false,
        }
    }
}

/// What makes a function a kernel. It has a parameter for each argument.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KernelInfo {
    pub args: Vec<KernelArg>,
    pub required_group_size: Option<[u64; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// How many sub-groups a work-group must have.
    pub required_sub_groups: Option<u32>,
    /// Whether the runtime runs it, as one work-item, before the program's other kernels.
    pub is_initializer: bool,
    /// Whether the runtime runs it, as one work-item, when the program is destroyed.
    pub is_finalizer: bool,
    /// For a block that kernels enqueue, and that the host does not see: its number among the module's. Its arguments are
    /// what it has captured, and then local pointers. Code gets the number from a [tag](crate::abi::enqueue::TAG).
    pub block: Option<u32>,
    /// By argument, the greatest offset of a byte in the memory that it may be given.
    pub max_offsets: BTreeMap<usize, u64>,
    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

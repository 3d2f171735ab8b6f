//! Our symbols as Cranelift's external names, and its relocations as ours.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, Function, LibCall, UserExternalName};
use cranelift_codegen::{FinalizedMachReloc, FinalizedRelocTarget};
use lanecl_abi::{FloatCall, HostCall};

use crate::artifact::{Relocation, Symbol};
use crate::error::Error;

/// A namespace for each kind of symbol.
const FUNCTIONS: u32 = 0;
const HOST_CALLS: u32 = 1;
const VARIABLES: u32 = 2;

/// A reference to the name must not be marked as colocated, so that its relocation is absolute.
pub fn declare(function: &mut Function, symbol: Symbol) -> ExternalName {
    let (namespace, index) = match symbol {
        Symbol::Function(index) => (FUNCTIONS, index),
        Symbol::Host(call) => (HOST_CALLS, call.into()),
        Symbol::Variable(index) => (VARIABLES, index),
    };
    ExternalName::user(function.declare_imported_user_function(UserExternalName { namespace, index }))
}

/// For a function whose code starts at `start`.
pub fn relocation(reloc: &FinalizedMachReloc, function: &Function, start: usize) -> Result<Relocation, Error> {
    let symbol = match (reloc.kind, &reloc.target) {
        (Reloc::Abs8, FinalizedRelocTarget::ExternalName(name)) => symbol(function, name),
        _ => None,
    };
    let symbol = symbol.ok_or_else(|| Error::Internal(format!("the loader has no way to resolve {reloc:?}")))?;
    Ok(Relocation { offset: start + reloc.offset as usize, symbol, addend: reloc.addend })
}

fn symbol(function: &Function, name: &ExternalName) -> Option<Symbol> {
    match *name {
        ExternalName::User(name) => match function.params.user_named_funcs()[name] {
            UserExternalName { namespace: FUNCTIONS, index } => Some(Symbol::Function(index)),
            UserExternalName { namespace: HOST_CALLS, index } => index.try_into().ok().map(Symbol::Host),
            UserExternalName { index, .. } => Some(Symbol::Variable(index)),
        },
        ExternalName::LibCall(call) => float_call(call).map(|call| Symbol::Host(HostCall::Float(call))),
        _ => None,
    }
}

/// What Cranelift calls on a CPU without these instructions.
fn float_call(call: LibCall) -> Option<FloatCall> {
    Some(match call {
        LibCall::FmaF64 => FloatCall::Fma,
        LibCall::FmaF32 => FloatCall::Fmaf,
        LibCall::CeilF64 => FloatCall::Ceil,
        LibCall::CeilF32 => FloatCall::Ceilf,
        LibCall::FloorF64 => FloatCall::Floor,
        LibCall::FloorF32 => FloatCall::Floorf,
        LibCall::TruncF64 => FloatCall::Trunc,
        LibCall::TruncF32 => FloatCall::Truncf,
        LibCall::NearestF64 => FloatCall::Rint,
        LibCall::NearestF32 => FloatCall::Rintf,
        _ => return None,
    })
}

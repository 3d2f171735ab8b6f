//! The portable back end, on Cranelift. Its registers have 128 bits.

mod arithmetic;
mod convert;
mod function;
mod masks;
mod memory;
mod rearrange;

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError};
use lanecl_ir::EntityRef;

use super::{Code, Entry, lanewise_memory};
use crate::Error;
use crate::lower::division;
use crate::vectorise::Functions;

/// What a call takes of the stack beyond its frame: the return address and saved registers.
const CALL_OVERHEAD: usize = 256;

fn host_isa() -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let chosen = [
        // Our own passes have done what Cranelift's would, and they take as long as all the rest.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("enable_multi_ret_implicit_sret", "true"),
        ("unwind_info", "false"),
    ];
    for (name, value) in chosen {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

/// Frees a module's memory, which Cranelift would leak.
struct Memory(Mutex<Option<JITModule>>);

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            // SAFETY: the only pointer into the code is in the `Code` that owns this, and no launch holds that.
            unsafe { module.free_memory() }
        }
    }
}

/// What Cranelift calls on a CPU without these instructions.
fn add_library_calls(builder: &mut JITBuilder) {
    macro_rules! add {
        ($($name:ident($($arg:ident),*): $ty:ty;)*) => {$({
            extern "C" fn call($($arg: $ty),*) -> $ty {
                libm::$name($($arg),*)
            }
            builder.symbol(stringify!($name), call as *const u8);
        })*};
    }
    add! {
        fma(x, y, z): f64;
        fmaf(x, y, z): f32;
    }
}

pub fn compile(functions: &mut Functions) -> Result<Code, Error> {
    for function in functions.values_mut() {
        lanewise_memory::expand(function, &|_, _, _| false);
        division::guard(function);
    }
    static ISA: OnceLock<Result<OwnedTargetIsa, String>> = OnceLock::new();
    let isa = ISA.get_or_init(host_isa).clone().map_err(Error::Internal)?;
    let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
    add_library_calls(&mut builder);
    let mut memory = Memory(Mutex::new(None));
    let module = memory.0.get_mut().unwrap_or_else(PoisonError::into_inner).insert(JITModule::new(builder));
    let (spans, stack_bytes) = define(module, functions).map_err(|error| match *error {
        ModuleError::Allocation { .. } => Error::OutOfMemory("machine code"),
        other => Error::Internal(format!("{other:?}")),
    })?;
    // SAFETY: the driver gave the first function this signature, and it has the platform's calling convention.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(std::ptr::with_exposed_provenance(spans[0].start)) };
    Ok(Code { entry, stack_bytes, spans, _memory: Box::new(memory) })
}

/// Gives where each function lies, and the most stack that they can take.
fn define(module: &mut JITModule, functions: &Functions) -> Result<(Vec<Range<usize>>, usize), Box<ModuleError>> {
    let convention = module.isa().default_call_conv();
    let signatures =
        functions.values().map(|function| function::signature(&function.param_types(), function.result, convention));
    let signatures: Vec<_> = signatures.collect();
    let mut ids = Vec::new();
    for signature in &signatures {
        ids.push(module.declare_anonymous_function(signature)?);
    }
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    let (mut sizes, mut stack_bytes) = (Vec::new(), 0);
    for (id, source) in functions {
        context.func.signature = signatures[id.index()].clone();
        function::lower(source, &mut context.func, &mut scratch, module, &ids);
        module.define_function(ids[id.index()], &mut context)?;
        let frame = context.compiled_code().and_then(|code| code.buffer.frame_layout());
        stack_bytes += frame.map_or(0, |frame| frame.frame_to_fp_offset as usize) + CALL_OVERHEAD;
        sizes.push(context.compiled_code().map_or(0, |code| code.code_buffer().len()));
        module.clear_context(&mut context);
    }
    module.finalize_definitions()?;
    let starts = ids.into_iter().map(|id| module.get_finalized_function(id).expose_provenance());
    Ok((starts.zip(sizes).map(|(start, size)| start..start + size).collect(), stack_bytes))
}

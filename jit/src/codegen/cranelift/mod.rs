//! The portable back end, on Cranelift. Its registers have 128 bits.

mod arithmetic;
mod convert;
mod debug;
mod function;
mod masks;
mod memory;
mod rearrange;
mod symbols;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;

use crate::artifact::{FunctionCode, MachineCode};
use crate::error::Error;
use crate::functions::Functions;
use crate::target::{Feature, Target};

/// What a call takes of the stack beyond its frame: the return address and saved registers.
const CALL_OVERHEAD: usize = 256;

const SETTINGS: [(&str, &str); 6] = [
    // Our own passes have done what Cranelift's would, and they take as long as all the rest.
    ("opt_level", "none"),
    ("enable_verifier", if cfg!(all(debug_assertions, feature = "verify")) { "true" } else { "false" }),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    ("enable_multi_ret_implicit_sret", "true"),
    ("unwind_info", "false"),
];

fn internal(error: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("{error:?}"))
}

fn isa_for(target: &Target, triple: &str, flags: &[(Feature, &str)], debug: bool) -> Result<OwnedTargetIsa, Error> {
    let mut shared = settings::builder();
    SETTINGS.into_iter().try_for_each(|(name, value)| shared.set(name, value)).map_err(internal)?;
    shared.set("preserve_frame_pointers", &debug.to_string()).map_err(internal)?;
    let not_built = |_| Error::Build(format!("error: this build has no back end for {triple}"));
    let mut builder = isa::lookup_by_name(triple).map_err(not_built)?;
    let mut present = flags.iter().filter(|(feature, _)| target.features().contains(*feature));
    present.try_for_each(|(_, flag)| builder.enable(flag)).map_err(internal)?;
    builder.finish(settings::Flags::new(shared)).map_err(internal)
}

pub fn compile(
    functions: &Functions,
    target: &Target,
    triple: &str,
    flags: &[(Feature, &str)],
    debug: bool,
) -> Result<MachineCode, Error> {
    let isa = isa_for(target, triple, flags, debug)?;
    let (mut context, mut scratch) = (cranelift_codegen::Context::new(), FunctionBuilderContext::new());
    let mut code = MachineCode::default();
    for source in functions.values() {
        context.func.signature = function::signature(&source.param_types(), source.result, isa.default_call_conv());
        let addresses = function::lower(source, &mut context.func, &mut scratch, target, isa.frontend_config(), debug);
        context.compile(&*isa, &mut ControlPlane::default()).map_err(|error| internal(error.inner))?;
        let buffer = &context.compiled_code().expect("it has just been compiled").buffer;
        let start =
            code.bytes.len().next_multiple_of(buffer.alignment.max(isa.function_alignment().preferred) as usize);
        code.bytes.resize(start, 0);
        code.bytes.extend_from_slice(buffer.data());
        for reloc in buffer.relocs() {
            code.relocations.push(symbols::relocation(reloc, &context.func, start)?);
        }
        let debug = debug.then(|| Box::new(debug::describe(source, buffer, addresses)));
        code.functions.push(FunctionCode { name: source.name.clone(), range: start..code.bytes.len(), debug });
        code.stack_bytes += buffer.frame_layout().map_or(0, |frame| frame.frame_to_fp_offset as usize) + CALL_OVERHEAD;
        context.clear();
    }
    Ok(code)
}

//! Builds and runs kernels with no context or queue.

use lanecl_abi::{Arg, NdRange};
use lanecl_builtins::{Builtins, EXTENSIONS, FEATURES};
use lanecl_frontend::{Options, Unit};
use lanecl_runtime::{Compiled, Config, Launch};

/// Gives `compile` a unit of OpenCL C 3.0 with every feature.
pub fn with_unit<T>(source: &str, compile: impl FnOnce(Unit) -> T) -> T {
    let options = Options::parse("-cl-std=CL3.0 -I .").unwrap();
    let features: Vec<&str> = EXTENSIONS.iter().map(|extension| extension.name).chain(FEATURES.to_vec()).collect();
    compile(Unit { features: &features, ..Unit::new(source.as_bytes(), &options) })
}

pub fn build(source: &str) -> Compiled {
    build_with(source, |_| {})
}

/// `change` gets the module before the library is linked.
pub fn build_with(source: &str, change: fn(&mut lanecl_ir::Module)) -> Compiled {
    let outcome = with_unit(source, |unit| lanecl_frontend::compile(&unit, &Builtins));
    let mut module = outcome.output.expect(&outcome.log);
    change(&mut module);
    lanecl_builtins::link(&mut module);
    Compiled::new(module, Config::default()).unwrap()
}

pub fn buffer<T>(elements: &mut [T]) -> Arg<'static> {
    Arg::Buffer { address: elements.as_mut_ptr() as usize, bytes: size_of_val(elements) }
}

/// Runs a kernel without barriers over `items` work-items.
///
/// # Safety
/// The memory that the arguments name must be alive, and the kernel must stay within it.
pub unsafe fn run(program: &Compiled, kernel: &str, items: usize, args: &[Arg]) {
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [items as u64, 1, 1], local: [64, 1, 1] };
    let index = program.kernels().iter().position(|candidate| candidate.name == kernel).unwrap();
    let launch = Launch::new(program, index, &range, args).unwrap();
    // SAFETY: the caller's promise.
    unsafe { launch.run_here() }.unwrap();
}

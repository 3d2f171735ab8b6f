//! Runs expressions over arrays of arguments, with the front end and the JIT alone.

use std::cell::RefCell;
use std::ffi::CStr;
use std::sync::LazyLock;

use lanecl_builtins::{Builtins, EXTENSIONS, FEATURES, MAX_WORK_GROUP_SIZE};
use lanecl_frontend::{Library, LibraryUnit, NoLibrary, Options, Unit};
use lanecl_ir::Module;
use lanecl_jit::{ARENA_ALIGN, Arg, Config, Error, FiberBody, NdRange, Program, Worker};

use crate::format::Format;

/// The library as a CPU without fused multiply-add runs it.
static UNFUSED: LazyLock<LibraryUnit> = LazyLock::new(|| {
    let source = format!(
        "#define __lanecl_has_fma() false\n#define __lanecl_mul_add(a, b, c) ((a) * (b) + (c))\n\
         #define MAX_WORK_GROUP_SIZE {MAX_WORK_GROUP_SIZE}\n#include \"library/library.cl\"\n"
    );
    with_unit(&source, |unit| {
        let outcome = lanecl_frontend::compile_library(&Unit { whole_program: false, ..unit }, &NoLibrary);
        outcome.output.expect(&outcome.log)
    })
});

fn with_unit<T>(source: &str, compile: impl FnOnce(Unit) -> T) -> T {
    let options = Options::parse("-cl-std=CL3.0 -I .").unwrap();
    let features: Vec<&str> = EXTENSIONS.iter().map(|extension| extension.name).chain(FEATURES.to_vec()).collect();
    compile(Unit { features: &features, ..Unit::new(source.as_bytes(), &options) })
}

/// A kernel for each call. Arguments and results travel as doubles, which hold every format exactly.
fn compile(format: Format, calls: &[&str], library: &dyn Library) -> Module {
    let kernel = |(index, call)| {
        format!(
            "kernel void k{index}(global const double *xs, global const double *ys, global double *results) {{
                size_t i = get_global_id(0);
                {} x = xs[i], y = ys[i], whole;
                int n = ys[i], count;
                results[i] = {call};
            }}\n",
            format.name()
        )
    };
    let kernels: String = calls.iter().enumerate().map(kernel).collect();
    let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{kernels}");
    let outcome = with_unit(&source, |unit| lanecl_frontend::compile(&unit, library));
    outcome.output.expect(&outcome.log)
}

pub struct Device {
    pub name: &'static str,
    program: Program,
}

impl Device {
    pub fn as_shipped(format: Format, calls: &[&str]) -> Self {
        let mut module = compile(format, calls, &Builtins);
        lanecl_builtins::link(&mut module);
        Self { name: "as shipped", program: Program::new(module, Config::default()).unwrap() }
    }

    pub fn without_fma(format: Format, calls: &[&str]) -> Self {
        let mut module = compile(format, calls, &UNFUSED.exports);
        module.link(UNFUSED.module.clone()).unwrap();
        Self { name: "without FMA", program: Program::new(module, Config::default()).unwrap() }
    }

    /// The results of one of the calls.
    pub fn run(&self, call: usize, xs: &[f64], ys: &[f64]) -> Vec<f64> {
        assert_eq!(xs.len(), ys.len());
        let mut results = vec![0.0; xs.len()];
        let addresses = [xs.as_ptr() as usize, ys.as_ptr() as usize, results.as_mut_ptr() as usize];
        let args = addresses.map(|address| Arg::Buffer { address, bytes: size_of_val(xs) });
        let range = NdRange { dimensions: 1, offset: [0; 3], global: [xs.len() as u64, 1, 1], local: [64, 1, 1] };
        let kernel = self.program.kernels().iter().position(|kernel| kernel.name == format!("k{call}")).unwrap();
        let launch = self.program.prepare(kernel, &range, &args).unwrap();
        // SAFETY: work-item `i` touches element `i` of three live arrays as long as the range, and writes the last.
        unsafe { launch.run(0..launch.units(), &ArenaOnly::default()) }.unwrap();
        results
    }
}

#[derive(Default)]
struct ArenaOnly(RefCell<Vec<u8>>);

impl Worker for ArenaOnly {
    fn arena(&self, bytes: usize) -> Result<*mut u8, Error> {
        let mut memory = self.0.borrow_mut();
        memory.resize(bytes + ARENA_ALIGN, 0);
        let start = memory.as_mut_ptr();
        Ok(start.wrapping_add(start.align_offset(ARENA_ALIGN)))
    }

    fn run_fibers(&self, _: usize, _: usize, _: &FiberBody) -> Result<(), Error> {
        unreachable!("no math function waits")
    }

    unsafe fn printf(&self, _: &CStr, _: &[u8]) -> i32 {
        unreachable!("no math function prints")
    }
}

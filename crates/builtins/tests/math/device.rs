//! Runs expressions over arrays of arguments.

use std::sync::LazyLock;

use lanecl_builtins::MAX_WORK_GROUP_SIZE;
use lanecl_frontend::{LibraryUnit, NoLibrary, Unit};
use lanecl_runtime::{Compiled, Config};

use crate::format::Format;
use crate::support::{self, buffer, with_unit};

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

/// A kernel for each call. Arguments and results travel as doubles, which hold every format exactly.
fn source(format: Format, calls: &[&str]) -> String {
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
    format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{kernels}")
}

pub struct Device {
    pub name: &'static str,
    program: Compiled,
}

impl Device {
    pub fn as_shipped(format: Format, calls: &[&str]) -> Self {
        Self { name: "as shipped", program: support::build(&source(format, calls)) }
    }

    pub fn relaxed(calls: &[&str]) -> Self {
        Self { name: "relaxed", program: support::build_with(&source(Format::Float, calls), lanecl_builtins::relax) }
    }

    pub fn loosened(format: Format, calls: &[&str]) -> Self {
        let loosen = |module: &mut _| lanecl_builtins::loosen(module, false);
        Self { name: "loosened", program: support::build_with(&source(format, calls), loosen) }
    }

    pub fn without_fma(format: Format, calls: &[&str]) -> Self {
        let outcome = with_unit(&source(format, calls), |unit| lanecl_frontend::compile(&unit, &UNFUSED.exports));
        let mut module = outcome.output.expect(&outcome.log);
        module.link(UNFUSED.module.clone()).unwrap();
        Self { name: "without FMA", program: Compiled::new(module, Config::default()).unwrap() }
    }

    /// The results of one of the calls.
    pub fn run(&self, call: usize, xs: &[f64], ys: &[f64]) -> Vec<f64> {
        assert_eq!(xs.len(), ys.len());
        let mut arrays = [xs.to_vec(), ys.to_vec(), vec![0.0; xs.len()]];
        let args = arrays.each_mut().map(|array| buffer(array));
        // SAFETY: work-item `i` touches element `i` of three live arrays as long as the range.
        unsafe { support::run(&self.program, &format!("k{call}"), xs.len(), &args) };
        let [_, _, results] = arrays;
        results
    }
}

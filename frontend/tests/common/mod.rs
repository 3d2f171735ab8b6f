//! A device and a small library for the tests.

use std::sync::LazyLock;

use lanecl_frontend::{Export, NoLibrary, Options, Unit, compile_library};

pub const FEATURES: [&str; 7] = [
    "cl_khr_fp16",
    "cl_khr_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_pipes",
    "__opencl_c_device_enqueue",
    "__opencl_c_read_write_images",
];

const SOURCE: &str = "
#define BUILTIN __attribute__((overloadable))
#define LANEWISE __attribute__((overloadable, lanewise))
BUILTIN size_t get_global_id(uint dimension) { return __lanecl_global_id(dimension); }
LANEWISE float sqrt(float x) { return __lanecl_sqrt(x); }
LANEWISE double sqrt(double x) { return __lanecl_sqrt(x); }
LANEWISE int max(int x, int y) { return __lanecl_smax(x, y); }
LANEWISE uint max(uint x, uint y) { return __lanecl_umax(x, y); }
LANEWISE float max(float x, float y) { return __lanecl_fmax(x, y); }
BUILTIN int isnan(float x) { return x != x; }
__attribute__((overloadable, lanewise_vectors)) int isnan(float x) { return -(x != x); }
BUILTIN int atomic_add(volatile int *p, int x) { return __lanecl_atomic_add(p, x, 0, 2); }
BUILTIN uint atomic_add(volatile uint *p, uint x) { return __lanecl_atomic_add(p, x, 0, 2); }
BUILTIN float3 vload3(size_t i, const float *p) { return __lanecl_load3(p + 3 * i); }
BUILTIN int get_image_width(read_only image2d_t image) { return ((constant int *)image)[8]; }
BUILTIN int __read_pipe(read_only pipe int p, void *to, uint size) { return size; }
";

pub fn library() -> &'static Vec<Export> {
    static LIBRARY: LazyLock<Vec<Export>> = LazyLock::new(|| {
        let outcome = compile_library(&Unit::new(SOURCE.as_bytes(), &Options::default()), &NoLibrary);
        let unit = outcome.output.unwrap_or_else(|| panic!("{}", outcome.log));
        lanecl_ir::verify(&unit.module).unwrap();
        unit.exports
    });
    &LIBRARY
}

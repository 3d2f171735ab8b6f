//! A launch is proved to stay in bounds when its buffer is just large enough, and never when it is one element smaller.

use lanecl_abi::check::{Checks, Kind};
use lanecl_abi::{Arg, NdRange};
use lanecl_builtins::Builtins;
use lanecl_frontend::Unit;
use lanecl_jit::Options;
use lanecl_runtime::Backend;

const RANGE: NdRange = NdRange { dimensions: 1, offset: [0; 3], global: [64, 1, 1], local: [16, 1, 1] };

/// `n` is 50, and `x` has this many words.
fn is_proved(body: &str, words: usize) -> bool {
    let source = format!(
        "__attribute__((noinline)) void put(global int *x, int at) {{ x[at] = 1; }}
        kernel void test(global int *x, int n) {{ int g = get_global_id(0), l = get_local_id(0); {body} }}"
    );
    let flags = lanecl_frontend::Options::parse("").unwrap();
    let outcome =
        lanecl_frontend::compile(&Unit { keeps_lines: true, ..Unit::new(source.as_bytes(), &flags) }, &Builtins);
    let mut module = outcome.output.expect(&outcome.log);
    lanecl_builtins::link(&mut module);
    let options = Options { checks: Checks::from_iter([Kind::OutOfBounds]), ..Options::default() };
    let (kernels, target) = (lanecl_jit::kernels(&module, &options).unwrap(), Backend::best().target().unwrap());
    let kernel = lanecl_jit::prepare(&module, &kernels[0], &options, &target, &|_, _| {});
    let args = [Arg::Buffer { address: 4096, bytes: 4 * words }, Arg::Bytes(&50i32.to_le_bytes())];
    lanecl_jit::never_faults(&kernel, &RANGE, &args)
}

#[test]
fn the_least_buffer_is_proved_and_a_smaller_one_is_not() {
    for (body, words) in [
        ("x[g] = 1;", 64),
        ("if (g < n) x[g] = 1;", 50),
        ("if (g >= n || g == 0) return; x[g - 1] = x[g + 1];", 51),
        ("if ((uint)(g - 10) < 5) x[g - 10] = 1;", 5),
        ("if (get_global_id(0) <= n) x[get_global_id(0)] = 1;", 51),
        ("for (int k = 0; k < n; k++) x[k * 64 + g] = 1;", 50 * 64),
        ("for (int k = n; k > 0; k--) x[k - 1] = 1;", 50),
        ("for (int i = g; i < 4 * n; i += 64) x[i] = 1;", 200),
        ("for (int step = 8; step; step >>= 1) if (l < step) x[l + step] = 1;", 16),
        ("for (int step = 1; step < 16; step *= 2) if (l >= step) x[l] = x[l - step];", 16),
        ("x[x[0] & 31] = 1;", 32),
        ("x[clamp(x[0], 0, n)] = 1;", 51),
        ("put(x + 3, g / 2);", 35),
        ("vstore4(0, get_group_id(0), x);", 16),
    ] {
        assert_eq!([words, words - 1].map(|words| is_proved(body, words)), [true, false], "{body}");
    }
}

#[test]
fn what_may_fault_is_never_proved() {
    for body in [
        "x[x[0]] = 1;",
        "if (x[0] < n) x[x[0]] = 1;",
        "x[g - 1] = 1;",
        "if (g + INT_MAX < n) x[g + INT_MAX] = 1;",
        "x[(uint)(g - 1)] = 1;",
        "for (int k = 0; k != n; k += 3) x[k] = 1;",
        "for (char k = 0; k < 4 * n; k++) x[k] = 1;",
        "int own[4] = {0}; x[g] = own[l];",
        "int rows[4][4] = {{0}}; x[g] = rows[0][l];",
        "int *p; { int own = g; p = &own; } x[g] = *p;",
        "*(global int *)(ulong)n = 1;",
    ] {
        assert!(!is_proved(body, 1 << 20), "{body}");
    }
}

//! Sources that can be made at any size, to see how the compiler's cost grows.
//!
//! A shape is a list of parts. A part that has `{n}` in it is repeated for each step from 1 up, or downwards if it starts
//! with `{down}`. `{prev}` is the step before, `{other}` some other step, and `{last}` the number of steps.
//! The kernels are sound, for one work-group of 64.

use crate::Random;

pub struct Shape {
    pub name: String,
    /// A number of steps that takes some tens of milliseconds to compile.
    pub steps: usize,
    before: String,
    parts: Vec<String>,
}

const DECLARE: &str = "uint v{n} = x + {n};";
const OBSERVE: &str = "x = x * 3 + v{n};";
const LOOP: &str = "for (uint j = 0; j <= in[i] % 4; j++) {";
const EXCHANGE: &str = "shared[i] = x; barrier(1); x += shared[(i + {n}) % 64]; barrier(1);";
const SUB_GROUPS: &str = "y += sub_group_reduce_add(0u);";

/// A name, a number of steps, what comes before the kernel, and the parts of its body.
const NAMED: &[(&str, usize, &str, &[&str])] = &[
    ("statements", 2000, "", &["x = x * 3 + y; y ^= x >> {n} % 31;"]),
    ("accesses", 300, "", &["x += out[i + 64 * ({n} % 50)]; out[i + 64 * ({n} % 7)] = x;"]),
    ("sum_of_loads", 300, "", &["y = 0", "+ in[i + {n}] * {n}u", ";"]),
    ("pointer_steps", 300, "", &["global const uint *p = in + i;", "x += *p * {n}u; p += y & 1; out[i] = x;"]),
    ("branches", 300, "", &["if (x & 1u << {n} % 31) out[i] += y; else y = y * 3 + x;"]),
    ("selections", 1000, "", &["if (x & 1u << {n} % 31) x += y; else y = y * 3 + x;"]),
    ("variables", 300, "", &["uint v{n} = x * {n}u ^ y; if (v{n} % 5 == 0) y += in[v{n} % 64]; x += v{n};"]),
    ("long_lives", 300, "", &["uint v{n} = in[i + {n}];", "if (x % {n}u == 1) out[i] = x++;", OBSERVE]),
    ("loops", 200, "", &["for (uint k = 0; k < x % 3; k++) y = y * 3 + in[k + {n}]; x += y;"]),
    (
        "grid_stride_loops",
        120,
        "",
        &["for (uint j = i; j < in[{n}] % 256; j += get_global_size(0)) out[j + {n} % 40 * 64] += in[j + {n}];"],
    ),
    ("breaks", 200, "", &[LOOP, "x = x * {n}u + in[{n}]; if (x % 4096 == 1) break;", "}"]),
    ("breaks_with_work", 200, "", &[LOOP, "x += in[{n}]; if (x % 512 == 1) { out[i] = y += {n}; break; }", "}"]),
    (
        "breaks_with_results",
        100,
        "",
        &[DECLARE, LOOP, "v{n} += in[j + {n}]; if (v{n} % 512 == 1) break;", "}", OBSERVE],
    ),
    (
        "results_at_every_exit",
        100,
        "",
        &[
            "uint v{n};",
            "for (uint j = 0;; j++) {",
            "v{n} = in[i + j + {n}];",
            "if (in[i + {n}] % 512 == j) break;",
            "if (j == 2) break; }",
            OBSERVE,
        ],
    ),
    ("continues", 200, "", &[LOOP, "x = x * {n}u + in[{n}]; if (x % 4096 == 1) continue;", "}"]),
    ("returns", 200, "", &["x = x * {n}u + in[{n}]; if (x % 4096 == 1) { out[i] = {n}; return; }"]),
    ("nested_selections", 90, "", &["x = y & 1023; y =", "x == {n} ? in[{n}] :", "0;"]),
    ("nested_branches", 45, "", &["if ((x += in[{n}]) % 256) {", "} y = y * {n}u + x;"]),
    (
        "nested_loops",
        40,
        "",
        &["for (uint j{n} = 0; j{n} <= (in[i + {n}] % 512 == 0); j{n}++) { x += j{n};", "} y = y * {n}u + x;"],
    ),
    ("else_ifs", 200, "", &["if (y % 2048 == {n}) x = in[{n}]; else", "x = 0;"]),
    ("conjunctions", 200, "", &["if (x", "&& in[i + {n}] % 512", ") y++;"]),
    ("fall_through", 200, "", &["switch (y % {last}) {", "case {n}: x = x * 3 + in[{n}];", "}"]),
    (
        "interpreter",
        100,
        "",
        &[
            DECLARE,
            "for (int pc = 0; pc < 20; pc++) switch (in[pc + i] % {last}) {",
            "case {n}: v{n} = v{other} * 3 + y; break;",
            "}",
            OBSERVE,
        ],
    ),
    (
        "shift_register",
        200,
        "",
        &[
            "uint v0 = y;",
            "uint v{n} = 0;",
            "for (uint j = 0; j < in[0] % 900; j++) {",
            "{down}v{n} = v{prev};",
            "v0 += x; }",
            OBSERVE,
        ],
    ),
    ("clean_up_labels", 200, "", &["if (in[i + {n}] % 512 == 0) goto l{n};", "{down}l{n}: x = x * 3 + in[{n}];"]),
    ("crossed_labels", 200, "", &["if (in[i + {n}] % 512 == 0) goto l{n};", "l{n}: x = x * 3 + in[{n}];"]),
    (
        "state_machine",
        100,
        "",
        &["uint left = 50;", "s{n}: x += in[{n}]; if (!left--) goto end; if (x & 4) goto s{other};", "end:;"],
    ),
    ("guarded_printfs", 150, "", &["x = x * 3 + y; if (x == 77) printf(\"at {n} %u %f\\n\", y, 1.f);"]),
    ("private_initialiser", 1000, "", &["uint t[] = {", "x * {n}u,", "}; y = t[y % {last}];"]),
    ("constant_tables", 300, "constant uint t{n}[] = {1, {n}, 3, 4};", &["y = y * 3 + t{n}[y & 3];"]),
    ("private_arrays", 150, "", &["uint a{n}[4] = {x, y};", "x += a{n}[x & 3];"]),
    (
        "struct_copies",
        200,
        "",
        &[
            "struct { uint a, b; } t[{last} + 1]; t[0].a = x; t[0].b = y;",
            "t[{n}] = t[{prev}]; t[{n}].a += y;",
            "x = t[{last}].a;",
        ],
    ),
    ("atomic_loops", 100, "", &["for (uint k = 0; k < y % 3; k++) atomic_add(out + 64 + k, {n});"]),
    (
        "retry_loops",
        100,
        "",
        &[
            "for (uint was = atomic_or(out + 64, 0), seen; (seen = atomic_cmpxchg(out + 64, was, was + {n})) != was;) was = seen;",
        ],
    ),
    ("calls_of_built_ins", 100, "", &["x += as_uint(sin((float)y)); y += {n};"]),
    (
        "functions",
        300,
        "uint f{n}(uint a, uint b) { return a % 3 ? a * {n}u + b : b ^ a >> 3; }",
        &["x = f{n}(x, y); y += x;"],
    ),
    (
        "separate_functions",
        200,
        "__attribute__((noinline)) uint f{n}(uint a, uint b) { return a * {n}u + b; }",
        &["x = f{n}(x, y);"],
    ),
    (
        "chained_functions",
        300,
        "uint f{n}(uint a, uint b) { return f{prev}(a * {n}u + b, b ^ a) + 1; }",
        &["x = f{last}(x, y);"],
    ),
    (
        "chained_early_returns",
        100,
        "uint f{n}(uint a, uint b) { if (a % 512 == 1) return b; return f{prev}(a * {n}u + b, b ^ a) + 1; }",
        &["x = f{last}(x, y);"],
    ),
    ("unused_functions", 2000, "uint f{n}(uint a, uint b) { return a % 3 ? a * {n}u + b : b; }", &[]),
    ("kernels", 500, "kernel void k{n}(global uint *p) { p[get_global_id(0)] += f0({n}, p[0]); }", &[]),
    (
        "kernels_on_one_chain",
        300,
        "uint f{n}(uint a, uint b) { return f{prev}(a * {n}u, b) + 1; } kernel void k{n}(global uint *p) { *p = f{n}(*p, 1); }",
        &[],
    ),
    ("barriers", 100, "", &[EXCHANGE]),
    (
        "barriers_in_branches",
        100,
        "",
        &["if (in[{n}] & 1) { shared[i] = x; barrier(1); x += shared[63 - i]; barrier(1); }"],
    ),
    (
        "barriers_in_loops",
        50,
        "",
        &["for (uint k = 0; k <= in[{n}] % 2; k++) { shared[i] = x; barrier(1); x += shared[63 - i]; barrier(1); }"],
    ),
    ("lives_across_barriers", 100, "", &["uint v{n} = in[i + {n}];", EXCHANGE, OBSERVE]),
    (
        "sub_groups_and_breaks",
        100,
        "",
        &[SUB_GROUPS, LOOP, "x += in[{n}]; if (x % 512 == 1) { out[i] = y += {n}; break; }", "}"],
    ),
    ("macros", 2000, "#define M{n}(a) ((a) * 3 + {n}u)", &["x = M{n}(x) ^ y;"]),
];

/// What a random shape puts around all its steps.
const CONTAINERS: &[[&str; 2]] =
    &[["", ""], ["if (y % 8) {", "}"], [LOOP, "}"], ["for (uint u = 0; u <= in[0] % 2; u++) {", "}"]];
/// What it puts around each step. Those that stay open to the end nest.
const OPENERS: &[[&str; 2]] = &[
    ["{", "}"],
    ["if (TEST) {", "}"],
    ["if (TEST) x ^= {n}; else {", "}"],
    ["for (k{n} = 0; k{n} <= (RARE); k{n}++) {", "}"],
    ["switch (TEST) { case 0: x++; default:", "}"],
];
const STATEMENTS: &[&str] = &[
    "x = x * 3 + in[i + {n}];",
    "v{n} = v{other} * 5 + y;",
    "v{n} += in[x % 999];",
    "out[i + {n} % 9 * 64] ^= x;",
    "t[x % 8] += y; y ^= t[{n} % 8];",
    "p += x & 1; y += *p;",
    "atomic_add(out + 999, x);",
    "if (RARE) break;",
    "if (RARE) { v{other} = {n}; break; }",
    "if (RARE) continue;",
    "if (RARE) { out[i] = x; return; }",
    "if (RARE) goto l{other};",
    "if (RARE && left-- > 0) goto s{other};",
    "y = f0(x, v{n});",
];

impl Shape {
    /// The named shapes, and forty random ones.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::named().chain((0..40).map(Self::random))
    }

    fn named() -> impl Iterator<Item = Self> {
        NAMED.iter().map(|&(name, steps, before, parts)| Self {
            name: name.into(),
            steps,
            before: before.into(),
            parts: parts.iter().map(|&part| part.into()).collect(),
        })
    }

    /// Steps of a few statements each, in a row, in a nest or in a switch, with variables and labels that join far ones.
    pub fn random(seed: u64) -> Self {
        let mut random = Random(seed);
        let ([open_all, close_all], [open, close]) = (random.pick(CONTAINERS), random.pick(OPENERS));
        let body: String = (0..1 + random.below(3)).map(|_| random.pick(STATEMENTS)).collect();
        let test = random.pick(&["in[i + {n}] % 64 != 0", "in[{n}] % 64 != 0", "(x + {n}) % 64 != 0"]);
        let rare = random.pick(&["in[i + {n}] % 2048 == 0", "in[{n}] % 2048 == 0", "(x + {n}) % 2048 == 0"]);
        let steps = match random.below(4) {
            0 => vec![format!("s{{n}}: {open} {body}"), format!("{{down}}{close} y += {{n}};")],
            1 => vec![
                "switch (y % {last}) {".into(),
                format!("case {{n}}: s{{n}}: {open} {body} {close} break;"),
                "}".into(),
            ],
            _ => vec![format!("s{{n}}: {open} {body} {close}")],
        };
        let start =
            ["uint t[8] = {x}; int left = 9; global const uint *p = in;", DECLARE, "uint k{n} = 0;", open_all, "do {"];
        let labels =
            if body.contains("goto l") { random.pick(&["l{n}: x += {n};", "{down}l{n}: x += {n};"]) } else { "" };
        let end = ["} while (0);", close_all, labels, if body.contains("v{") { OBSERVE } else { "" }];
        let parts = start.into_iter().chain(steps.iter().map(String::as_str)).chain(end);
        let parts = parts.map(|part| part.replace("TEST", test).replace("RARE", rare)).collect();
        // Statements nest at most a thousand deep, and a step of a nest takes up to three levels.
        Self {
            name: format!("random_{seed}"),
            steps: if steps.len() == 2 { 30 } else { 100 },
            before: String::new(),
            parts,
        }
    }

    /// A kernel file, as `tests/README.md` describes them.
    pub fn source(&self, steps: usize) -> String {
        let expand = |part: &String| -> String {
            let part = part.replace("{last}", &steps.to_string()) + "\n";
            let step = |n: usize| {
                let numbers = [("{n}", n), ("{prev}", n - 1), ("{other}", (7 * n + 1) % steps + 1)];
                numbers
                    .iter()
                    .fold(part.replace("{down}", ""), |text, (name, number)| text.replace(name, &number.to_string()))
            };
            match () {
                () if part.starts_with("{down}") => (1..=steps).rev().map(step).collect(),
                () if part.contains("{n}") => (1..=steps).map(step).collect(),
                () => part.clone(),
            }
        };
        let body: String = self.parts.iter().map(expand).collect();
        format!(
            "//! ranges: 64/64\n//! outputs: 64\n//! options: -cl-std=CL3.0\n\
             uint f0(uint a, uint b) {{ return a + b; }}\n{}kernel void test(global uint *out, global const uint *in) {{\n\
             {}uint i = get_global_id(0), x = i, y = in[i];\n{body}out[i] += x ^ y;\n}}\n",
            expand(&self.before),
            if body.contains("shared") { "__local uint shared[64];\n" } else { "" },
        )
    }
}

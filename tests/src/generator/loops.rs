//! Kernels that are little but loops, in the shapes that the loop transforms act on. The general kernels seldom have
//! those, because one divergent branch or one call is enough to rule a transform out.

use super::{Generator, TYPES};

const MATRIX_RANGES: &[&str] = &["32x16", "48x19", "21x9+3x2", "64x8/16x4", "16x4x3", "5x40"];
const MATRIX_GUARDS: &[&str] = &["1", "x < W - 3 && y < H - 1", "y > 0", "x < W + n", "(x + y) % 5", "in[y] % 8"];
const MATRIX_TERMS: &[&str] = &[
    "in[y * 37 + k]",
    "in[k * W + x]",
    "in[k * W + x]",
    "in[x * 41 + k]",
    "in[x * 41 + 30 - k]",
    "in[x * H + y + k * n]",
    "in[k]",
    "in[(x & 7) * 9 + (x >> 3) + k]",
    "in[(x ^ 5) + k * 64]",
    "in[(k + y) * W + x + 1]",
    "((global const uchar *)in)[k * n + x]",
    "x",
    "y",
    "k",
    "((int)in[x] / (1 << k % 31))",
    "(in[x] % (2u << k % 31))",
];
const MATRIX_TESTS: &[&str] = &["k & 1", "in[k] > in[1]", "x > k", "x == 3", "in[k * W + x] & 1", "y != k"];

const CHUNK_TERMS: &[&str] = &[
    "in[k]",
    "in[k]",
    "in[2 * k + 1]",
    "in[300 - k]",
    "in[in[k] % 99]",
    "((global const uchar *)in)[k + 3]",
    "((global const ulong *)in)[k]",
    "((global const uint4 *)in)[k][2]",
    "*q",
    "o[k]",
    "o[k + 1]",
    "own[k]",
    "k",
    "n",
];
const CHUNK_PLACES: &[&str] = &[
    "o[k]",
    "o[k]",
    "o[k + 1]",
    "o[2 * k]",
    "o[2 * k + 1]",
    "o[250 - k]",
    "o[in[k] % 16]",
    "o[3]",
    "((global uchar *)(o + 500))[k]",
    "own[k]",
    "other[k]",
];

/// A callee that reads a struct, and a float addition by compare-and-swap. The sums are small whole numbers, so their order does not matter.
const FUNCTIONS: &str = "\
typedef struct { global const uint *from; int at; uint scale; } View;
__attribute__((noinline)) uint look(const View *view, uint x) { return x & 1 ? view->from[view->at] : view->scale; }
void add(volatile global uint *to, float x) {
uint seen = *to, expected;
do { expected = seen; seen = atomic_cmpxchg(to, expected, as_uint(as_float(expected) + x)); } while (seen != expected);
}
";

impl Generator<'_> {
    pub(super) fn loop_kernel(&mut self) -> String {
        let (ranges, outputs, body) = match self.random.below(2) {
            0 => (self.random.pick(MATRIX_RANGES), 3, self.matrix()),
            _ => (self.random.pick(&["1", "1", "3/1"]), 600, self.chunks()),
        };
        format!(
            "//! ranges: {ranges}\n//! outputs: {outputs}\n//! options: -cl-std=CL3.0\n{}{FUNCTIONS}\
             kernel void test(global uint *out, global const uint *in) {{\n{body}}}\n",
            super::PRELUDE
        )
    }

    fn some(&mut self, most: usize, make: fn(&mut Self) -> String) -> String {
        (0..1 + self.random.below(most)).map(|_| self.node("", make)).collect()
    }

    fn expression(&mut self, terms: &[&str]) -> String {
        let [a, b, c] = [(); 3].map(|()| format!("(uint){}", self.random.pick(terms)));
        let [first, second] = [(); 2].map(|()| self.random.pick(&["+", "*", "^", "-", "&", "|"]));
        if self.random.below(3) == 0 { a } else { format!("(({a} {first} {b}) {second} {c} >> 3)") }
    }

    /// Each work-item of a plane has one element of a result, as in a matrix product.
    fn matrix(&mut self) -> String {
        let (across, down) = self.random.pick(&[(0, 1), (0, 1), (0, 1), (1, 0)]);
        let (guard, counter) = (self.random.pick(MATRIX_GUARDS), self.random.pick(&["int", "int", "uint", "size_t"]));
        let [first, second] = [(); 2].map(|()| self.some(3, Self::matrix_statement));
        let after =
            self.node("", |this| this.random.pick(&["", "", "", "add(out + 2 * ITEMS + a % 3, b % 4);\n"]).into());
        format!(
            "int x = get_global_id({across}), y = get_global_id({down}), W = get_global_size({across}), H = get_global_size({down});\n\
             int g = (get_global_id(2) * H + y - get_global_offset({down})) * W + x - get_global_offset({across}), n = in[0] % 16 + 9;\n\
             if (!({guard})) return;\nuint a = x, b = 1; float f = 0;\n{}\
             for ({counter} k = 0; k < n; k++) {{\n{first}}}\nfor (int k = 3; k < n - {}; k += 2) {{\n{second}}}\n\
             out[ITEMS + g] = a + b * 3 + as_uint(f);\n{after}",
            self.random.pick(&["", "out[g] = y;\n"]),
            self.random.pick(&[0, 99])
        )
    }

    fn matrix_statement(&mut self) -> String {
        let value = self.expression(MATRIX_TERMS);
        let guard = if self.random.below(6) == 0 { self.random.pick(MATRIX_TESTS) } else { "1" };
        let statement = match self.random.below(6) {
            5 => format!("{{ View view = {{in + k, x, {value}}}; a += look(&view, b); }}"),
            0 | 1 => format!("out[g] += {value};"),
            2 => format!("f += (float)({value} % 1000) * 0.37f;"),
            3 => format!("a = a * 3 + {value};"),
            _ => format!("b ^= {value} + a;"),
        };
        format!("if ({guard}) {statement}\n")
    }

    /// A few work-items with long loops, each over its own part of `out`.
    fn chunks(&mut self) -> String {
        let total = self.random.pick(TYPES);
        let loops = self.some(2, |this| {
            let (counter, body) =
                (this.random.pick(&["int", "int", "uint", "size_t"]), this.some(4, Self::chunk_statement));
            let (first, end, step) = (
                this.random.pick(&["0", "5"]),
                this.random.pick(&["n", "n", "64", "n - 140"]),
                this.random.pick(&[1, 1, 1, 2]),
            );
            format!("q = in + 7;\nfor ({counter} k = {first}; k < {end}; k += {step}, q += 3) {{\n{body}}}\n")
        });
        format!(
            "global uint *o = out + 600 * get_global_id(0);\nin += 990 * get_global_id(0) / 4 * 4 + 896;\nglobal const uint *q;\n\
             int n = in[0] % 64 + 150; uint a = 1, b = 2, c = 3, own[220], other[220]; {total} t = 4; float f = 0;\n\
             for (int k = 0; k < 220; k++) own[k] = other[k] = k;\n{loops}\
             for (int k = 0; k < 220; k++) o[599] = o[599] * 3 + own[k] + 5 * other[k];\n\
             o[590] = a, o[591] = b, o[592] = c, o[593] = t + ((ulong)t >> 32), o[594] = as_uint(f);\n"
        )
    }

    fn chunk_statement(&mut self) -> String {
        let [value, other] = [(); 2].map(|()| self.expression(CHUNK_TERMS));
        let statement = match self.random.below(18) {
            11 => format!("{{ uint m = {value}; c = m > b ? k : c; b = max(b, m); }}"),
            12 => format!("f = fmax(f, (float)({value} % 1000));"),
            0 => format!("a {}= {value};", self.random.pick(&["+", "-", "^", "|", "&"])),
            1 => "a++;".into(),
            2 => format!("b = {}(b, {value});", self.random.pick(&["min", "max"])),
            3 => format!("t = (ulong)t + {value};"),
            4 => format!("f += (float)({value} % 1000) / 7.0f;"),
            5 => format!("c = c * 5 + {value};"),
            6 => format!("{{ b += c ^ {other}; c = {value}; }}"),
            7 => format!("if ({value} % 61 == 0) {{ c = k; break; }}"),
            9 => format!(
                "{{ uint m = {value} % 999; while (m > 70) m = m / 3 + (m & 1); {} += m; }}",
                self.random.pick(&["a", "c", "o[k]"])
            ),
            10 => format!("((volatile global uint *)o)[{other} % 9] += {value};"),
            8 => format!("if ({value} < b) b = {other}, c = k;"),
            _ => format!("{} {}= {value};", self.random.pick(CHUNK_PLACES), self.random.pick(&["", "", "+"])),
        };
        match self.random.below(6) {
            0 => format!("if ({other} % 3) {statement}\n"),
            1 => format!(
                "if ({other} & 4) {{\n{}{statement}\n}} else {{\n{}}}\n",
                self.node("", Self::chunk_statement),
                self.node("", Self::chunk_statement)
            ),
            _ => statement + "\n",
        }
    }
}

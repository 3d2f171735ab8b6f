//! Random kernels that mean the same in OpenCL C and in C, and have no undefined behaviour in either.
//!
//! Arithmetic is unsigned, with signed operations on casts. Every loop and backward `goto` is bounded, and barriers
//! stand only where the whole work-group arrives.

use crate::Random;

const RANGES: &[&str] =
    &["37/37", "64/16", "96/32", "21/7", "200/50", "12x6/4x3", "32x4/16x2", "8x2x4/2x2x2", "48/24+5"];
const TYPES: &[&str] = &["uint", "uint", "int", "uchar", "char", "ushort", "short", "ulong", "long"];
const VARIABLES: usize = 6;
const VECTORS: &[(&str, &str, usize)] = &[
    ("uint4", "uint", 4),
    ("uchar8", "uchar", 8),
    ("ushort2", "ushort", 2),
    ("ulong2", "ulong", 2),
    ("uchar16", "uchar", 16),
    ("uint8", "uint", 8),
];

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Scope {
    depth: u32,
    /// The whole work-group is here.
    together: bool,
    /// `break` and `continue` may be taken by some work-items alone.
    in_free_loop: bool,
    may_return: bool,
}

struct Generator {
    random: Random,
    barriers: bool,
    functions: usize,
    labels: usize,
    vector: (&'static str, &'static str, usize),
}

pub fn kernel(seed: u64) -> String {
    let mut random = Random(seed);
    let (barriers, vector) = (random.below(2) == 0, random.pick(VECTORS));
    let mut generator = Generator { random, barriers, functions: 0, labels: 0, vector };
    let ranges = [(); 2].map(|()| generator.random.pick(RANGES)).join(", ");
    let mut text = format!("//! ranges: {ranges}\n//! outputs: 4\n//! options: -cl-std=CL3.0\n");
    text += if barriers { "//! uses: barriers\n" } else { "" };
    text += "#pragma OPENCL FP_CONTRACT OFF\ntypedef struct { uint a; uchar b[3]; ushort c; ulong d; } Record;\n";
    text += "constant uint table[8] = {3, 1, 4, 1, 5, 9, 2, 6};\n";
    for _ in 0..generator.random.below(3) {
        text += &generator.function();
    }
    let body = generator.body(Scope { depth: 0, together: barriers, in_free_loop: false, may_return: !barriers });
    let shared = if barriers { "__local uint shared[64];\nbarrier(CLK_LOCAL_MEM_FENCE);\n" } else { "" };
    text + &format!(
        "kernel void test(global uint *out, global const uint *in) {{\n{shared}\
         uint u = get_group_id(0) + 3, x = get_global_id(0), array[8], *p = &array[7];\n\
         for (int i = 0; i < 8; i++) array[i] = x * i;\n{body}}}\n"
    )
}

impl Generator {
    fn function(&mut self) -> String {
        let body = self.body(Scope { depth: 2, together: false, in_free_loop: false, may_return: true });
        let attribute = self.random.pick(&["", "__attribute__((noinline)) "]);
        self.functions += 1;
        format!(
            "{attribute}void f{}(global uint *out, global const uint *in, uint u, uint x, uint *p) {{\n\
             uint array[8] = {{1, 2, x, u}};\n{body}}}\n",
            self.functions - 1
        )
    }

    fn body(&mut self, scope: Scope) -> String {
        let (vector, _, count) = self.vector;
        let mut text = format!(
            "uint g = get_global_linear_id(), l = get_local_linear_id(), n = get_local_size(0) * get_local_size(1) * get_local_size(2);\n\
             Record r = {{x, {{1, 2, 3}}, 4, 5}}, s = r;\n{vector} w = ((global const {vector} *)in)[g];\nfloat f = x;\n"
        );
        for index in 0..VARIABLES {
            text += &format!(
                "{} v{index} = {};\n",
                self.random.pick(TYPES),
                self.random.pick(&["g", "u", "in[g]", "7", "l", "x"])
            );
        }
        text += &self.block(scope, 6);
        text += "uint sum = as_uint(f) + s.a + s.b[1] + s.c + s.d;\nfor (int i = 0; i < 8; i++) sum = sum * 31 + array[i];\n";
        text += &format!("for (int i = 0; i < {count}; i++) sum = sum * 33 + w[i];\n");
        (0..VARIABLES).for_each(|index| text += &format!("sum = sum * 37 + v{index} + ((ulong)v{index} >> 32);\n"));
        text + "out[g] += sum;\n*p += sum;\n"
    }

    fn block(&mut self, scope: Scope, most: usize) -> String {
        (0..1 + self.random.below(most)).map(|_| self.statement(scope)).collect()
    }

    fn nested(&mut self, scope: Scope) -> String {
        format!("{{\n{}}}\n", self.block(Scope { depth: scope.depth + 1, ..scope }, 3))
    }

    fn statement(&mut self, scope: Scope) -> String {
        match self.random.below(20) {
            0..=7 if scope.depth < 4 => self.control(scope),
            8..=10 if scope.together => {
                let (stored, from, to) = (self.value(2), self.index(), self.variable());
                let exchange = format!(
                    "shared[l] = {stored};\nbarrier(CLK_LOCAL_MEM_FENCE);\n{to} ^= shared[(uint)({from}) % n];\n"
                );
                exchange + "barrier(CLK_LOCAL_MEM_FENCE);\n"
            }
            8 | 9 if scope.in_free_loop => {
                format!("if ({}) {};\n", self.condition(), self.random.pick(&["break", "continue"]))
            }
            11 if scope.may_return => format!(
                "if ({} && {}) {{ out[g] += {}; return; }}\n",
                self.condition(),
                self.condition(),
                self.value(1)
            ),
            12 if self.functions > 0 => {
                let (callee, first, second) = (self.random.below(self.functions), self.uniform(), self.value(1));
                format!(
                    "f{callee}(out, in, {first}, {second}, &{});\n",
                    self.random.pick(&["r.a", "array[x & 7]", "array[2]"])
                )
            }
            _ => self.assignment(),
        }
    }

    fn control(&mut self, scope: Scope) -> String {
        self.labels += 1;
        let (id, uniform) = (self.labels, self.random.below(2) == 0);
        let together = scope.together && uniform && self.barriers;
        let inner = Scope { together, ..scope };
        let looping = Scope { in_free_loop: !together, ..inner };
        let number = if uniform { self.uniform() } else { self.value(2) };
        let test = if uniform { format!("({number}) % 3 != 1") } else { self.condition() };
        match self.random.below(8) {
            0 => format!("if ({test}) {}", self.nested(inner)),
            1 | 2 => format!("if ({test}) {}else {}", self.nested(inner), self.nested(inner)),
            3 => format!(
                "for (uint i{id} = 0, e{id} = ({number}) % 5; i{id} < e{id}; i{id}++) {{\nv0 += i{id};\n{}}}\n",
                self.nested(looping)
            ),
            4 => format!("{{ uint k{id} = ({number}) % 4; do {}while (k{id}--); }}\n", self.nested(looping)),
            5 => format!(
                "for (int i{id} = 0; i{id} < 3; i{id}++) {{\narray[i{id} + 1] += v1;\n{}}}\n",
                self.nested(looping)
            ),
            6 => {
                let [a, b, c, d] = [(); 4].map(|()| self.nested(inner));
                format!(
                    "switch (({number}) % 7) {{\ncase 0: {a}case 1: case 5: {b}break;\ncase 2: {c}break;\ndefault: {d}}}\n"
                )
            }
            // A cycle with two ways in.
            _ => {
                let [a, b] = [(); 2].map(|()| self.nested(inner));
                format!(
                    "{{ uint k{id} = ({number}) % 3;\nif ({test}) goto b{id};\na{id}: {a}b{id}: {b}if (k{id}--) goto a{id}; }}\n"
                )
            }
        }
    }

    fn assignment(&mut self) -> String {
        let (value, (vector, lane, count)) = (self.value(3), self.vector);
        let items = "(get_global_size(0) * get_global_size(1) * get_global_size(2))";
        match self.random.below(16) {
            0 => format!("array[({}) & 7] = {value};\n", self.value(1)),
            1 => format!("out[{items} + g] ^= {value};\n"),
            2 => format!("out[2 * {items} + 2 * g + (({}) & 1)] += {value};\n", self.value(1)),
            3 => format!("r.{} = {value};\n", self.random.pick(&["a", "b[1]", "c", "d", "b[u % 3]"])),
            4 => self.random.pick(&["s = r;\n", "r = s;\n", "s = ((global const Record *)in)[g];\n"]).into(),
            5 => format!("w[{}] = {value};\n", self.random.below(count)),
            6 => format!("w = w {} ({lane})({value});\n", self.random.pick(&["+", "*", "^", "-"])),
            7 => format!("w += ((global const {vector} *)in)[(uint)({}) % 1024] >> (w & 7);\n", self.index()),
            8 => format!(
                "f = (float)({}){value} {} (f < 1e6f && f > -1e6f ? f : 0.5f);\n",
                self.random.pick(TYPES),
                self.random.pick(&["+", "-", "*"])
            ),
            9 => format!("*p ^= {value};\n"),
            _ => format!("{} = {value};\n", self.variable()),
        }
    }

    fn variable(&mut self) -> String {
        format!("v{}", self.random.below(VARIABLES))
    }

    /// The same for the whole work-group, in the kernel itself.
    fn uniform(&mut self) -> String {
        self.random.pick(&["u", "n", "in[u & 63]", "(u * 5 + n)", "table[u & 7]", "2u"]).into()
    }

    /// From 0 to 4095, and mostly evenly spaced.
    fn index(&mut self) -> String {
        const PATTERNS: &[&str] = &[
            "g",
            "g + 3",
            "2 * g",
            "3 * g + 1",
            "1000 - g",
            "g ^ 1",
            "l ^ 8",
            "(g + 5) % 24",
            "g / 6",
            "g >> 3",
            "(g + 1) & 31",
            "clamp((int)g - 2, 0, 30)",
            "(g ? g - 1 : 9)",
            "(int)get_global_id(0) + 7",
            "(size_t)(int)g * 2",
            "(uchar)(g + 250)",
            "17 * l",
        ];
        if self.random.below(4) == 0 {
            format!("({}) & 4095", self.value(1))
        } else {
            self.random.pick(PATTERNS).into()
        }
    }

    fn condition(&mut self) -> String {
        let (ty, op) = (self.random.pick(TYPES), self.random.pick(&["<", "<=", ">", ">=", "==", "!="]));
        match self.random.below(6) {
            0 => format!("(({}) & 3) == 1", self.value(1)),
            1 => format!("l {op} {}", self.random.below(20)),
            2 => format!("({} {} {})", self.condition(), self.random.pick(&["&&", "||"]), self.condition()),
            _ => format!("({ty}){} {op} ({ty}){}", self.value(1), self.value(1)),
        }
    }

    /// A `uint` or a `ulong`.
    fn value(&mut self, depth: u32) -> String {
        let wide = self.random.below(5) == 0;
        let (unsigned, signed, last_bit) = if wide { ("ulong", "long", 63) } else { ("uint", "int", 31) };
        if depth == 0 {
            return format!("({unsigned})({})", self.leaf());
        }
        let [a, b] = [(); 2].map(|()| {
            format!("({unsigned}){}", {
                let lower = self.random.below(depth as usize);
                self.value(lower as u32)
            })
        });
        let constant = self.random.pick(&[2, 3, 7, 10, 16, 641, 1_000_003, 0x7fff_ffff]);
        let text = match self.random.below(16) {
            0..=4 => format!("{a} {} {b}", self.random.pick(&["+", "-", "*", "&", "|", "^", "+"])),
            5 => format!("{a} {} ({b} & {last_bit})", self.random.pick(&["<<", ">>"])),
            6 => format!("({signed}){a} >> {}", self.random.below(last_bit)),
            7 => format!("{a} {} ({b} | 1)", self.random.pick(&["/", "%"])),
            8 => format!("({signed}){a} {} ({signed})({b} % 1000 + 1)", self.random.pick(&["/", "%"])),
            9 => format!(
                "({}){a} {} {}{constant}",
                self.random.pick(&[signed, unsigned]),
                self.random.pick(&["/", "%"]),
                self.random.pick(&["", "-"])
            ),
            10 => format!("{} ? {a} : {b}", self.condition()),
            11 => format!("({}){a}", self.random.pick(TYPES)),
            12 => format!("{}(({ty}){a}, ({ty}){b})", self.random.pick(&["min", "max"]), ty = self.random.pick(TYPES)),
            13 => format!("(int)(({})(short){a} * 0.75f)", self.random.pick(&["float", "double"])),
            14 => format!("{a} {} {constant}", self.random.pick(&["+", "*", "-", "&"])),
            _ => format!("~{a}"),
        };
        format!("({unsigned})({text})")
    }

    fn leaf(&mut self) -> String {
        match self.random.below(12) {
            0 => self.uniform(),
            1 => self.random.pick(&["g", "l", "x", "get_global_id(0)", "get_local_id(1)", "get_group_id(0)"]).into(),
            2 | 3 => format!("((global const {} *)in)[{}]", self.random.pick(TYPES), self.index()),
            4 => format!("{}[{} & 7]", self.random.pick(&["array", "table"]), self.random.pick(&["u", "v2", "3", "g"])),
            5 => self.random.pick(&["r.a", "s.c", "r.d", "s.b[2]", "*p", "w[1]"]).into(),
            6 => self.random.below(300).to_string(),
            _ => self.variable(),
        }
    }
}

//! Random kernels. But for the faulty dialect, they have no undefined behaviour, and give the same results however they run.
//!
//! Every loop and backward `goto` is bounded. Barriers stand only where the whole work-group arrives. Each work-item
//! writes its own words of `out`, apart from the last ones, which take atomics that commute.

mod faults;
mod loops;
pub mod shapes;
mod sharing;
mod statements;
mod vectors;
mod words;

use std::collections::BTreeSet;

use crate::Random;
use vectors::Vector;

/// What a kernel may use. Each has all that the one before has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    /// What `reference.h` gives a C compiler.
    C,
    /// What other OpenCL runtimes have, with results that do not depend on the sub-group size.
    Portable,
    /// Half precision, non-uniform work-groups, and sub-groups of a required size too.
    Full,
    /// Races, divergent barriers, stray pointers and broken promises too. The kernel takes a third buffer, `alarm`,
    /// which it sets if it finds its own variables overwritten.
    Faulty,
}

/// A work-group has at most 64 work-items, and a range fewer than 1,000. Only the last two are not uniform.
const RANGES: &[&str] = &[
    "37/37",
    "64/16",
    "96/32",
    "21/7",
    "200/50",
    "12x6/4x3",
    "32x4/16x2",
    "8x2x4/2x2x2",
    "48/24+5",
    "13/1",
    "960/64",
    "15x9/5x3+2x7",
    "50/16",
    "11x5/8x2",
];
const TYPES: &[&str] = &["uint", "uint", "int", "uchar", "char", "ushort", "short", "ulong", "long"];
const VARIABLES: usize = 5;
/// The types of `w`, the vector that C has too.
const PLAIN_VECTORS: &[(&str, &str, usize)] = &[
    ("uint4", "uint", 4),
    ("uchar8", "uchar", 8),
    ("ushort2", "ushort", 2),
    ("ulong2", "ulong", 2),
    ("uchar16", "uchar", 16),
    ("uint8", "uint", 8),
];
const PRELUDE: &str = "\
#pragma OPENCL FP_CONTRACT OFF
#define ITEMS (get_global_size(0) * get_global_size(1) * get_global_size(2))
typedef struct { uint a; uchar b[3]; ushort c; ulong d; } Record;
constant uint table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
";

const KERNEL_VARIABLES: &str = "uint u = get_group_id(0) + 3, x = get_global_id(0), array[8], *p = &array[7];\n";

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

struct Generator<'a> {
    random: Random,
    dialect: Dialect,
    barriers: bool,
    sub_groups: bool,
    /// For each function so far, whether the whole work-group must call it.
    functions: Vec<bool>,
    /// How many functions without side effects there are.
    formulas: usize,
    labels: usize,
    /// How many more statements may hold others.
    budget: usize,
    plain_vector: (&'static str, &'static str, usize),
    /// The types of the variables `t0` and on.
    vectors: Vec<Vector>,
    nodes: usize,
    cuts: &'a BTreeSet<usize>,
}

pub fn kernel(seed: u64, dialect: Dialect) -> String {
    generate(seed, dialect, &BTreeSet::new()).0
}

/// Takes pieces out of a seed's kernel for as long as it still `fails`. What is left is as well defined as the whole.
pub fn shrink(seed: u64, dialect: Dialect, mut fails: impl FnMut(&str) -> bool) -> String {
    let mut cuts = BTreeSet::new();
    let (mut smallest, nodes) = generate(seed, dialect, &cuts);
    // A cut can make an earlier one possible.
    for node in (0..nodes).chain(0..nodes) {
        let tried = cuts.iter().copied().chain([node]).collect();
        let (text, _) = generate(seed, dialect, &tried);
        if text.len() < smallest.len() && fails(&text) {
            (smallest, cuts) = (text, tried);
        }
    }
    smallest
}

/// Gives the text, and the number of pieces that could be cut.
fn generate(seed: u64, dialect: Dialect, cuts: &BTreeSet<usize>) -> (String, usize) {
    let mut random = Random(seed);
    let is_faulty = dialect == Dialect::Faulty;
    let vectors = if dialect == Dialect::C || is_faulty { 0 } else { random.below(3) };
    let barriers = random.below(2) == 0 || (is_faulty && random.below(2) == 0);
    let mut generator = Generator {
        dialect,
        barriers,
        sub_groups: barriers && dialect > Dialect::C && random.below(3) == 0,
        functions: Vec::new(),
        formulas: 0,
        labels: 0,
        budget: random.pick(&[1, 2, 3, 3, 5, 12]),
        plain_vector: random.pick(PLAIN_VECTORS),
        vectors: (0..vectors).map(|_| Vector::any(&mut random, dialect)).collect(),
        nodes: 0,
        cuts,
        random,
    };
    let text = if seed % 4 == 3 && !is_faulty { generator.loop_kernel() } else { generator.program() };
    (text, generator.nodes)
}

impl Generator<'_> {
    /// A piece that shrinking may replace. It is made even then, so that the rest gets the same random numbers.
    fn node(&mut self, trivial: &str, make: impl FnOnce(&mut Self) -> String) -> String {
        self.nodes += 1;
        let (is_cut, text) = (self.cuts.contains(&(self.nodes - 1)), make(self));
        if is_cut { trivial.into() } else { text }
    }

    fn program(&mut self) -> String {
        let ranges = if self.dialect == Dialect::Portable { &RANGES[..RANGES.len() - 2] } else { RANGES };
        let mut text =
            format!("//! ranges: {}\n//! outputs: 5\n//! options: -cl-std=CL3.0\n", self.random.pick(ranges));
        text += if self.barriers { "//! uses: barriers\n" } else { "" };
        text += PRELUDE;
        text += if self.is_faulty() { faults::FUNCTIONS } else { "" };
        for _ in 0..self.random.pick(&[0, 0, 1]) {
            text += &self.formula();
        }
        for _ in 0..self.random.pick(&[0, 0, 0, 1, 1, 2]) {
            text += &self.function();
        }
        if self.sub_groups && self.dialect >= Dialect::Full {
            text += &format!("__attribute__((intel_reqd_sub_group_size({})))\n", self.random.pick(&[2, 4, 8, 16, 32]));
        }
        text + &if self.is_faulty() { self.faulty_kernel() } else { self.sound_kernel() }
    }

    fn is_faulty(&self) -> bool {
        self.dialect == Dialect::Faulty
    }

    fn sound_kernel(&mut self) -> String {
        let local = if self.barriers { "__local uint shared[128];\nbarrier(CLK_LOCAL_MEM_FENCE);\n" } else { "" };
        let body =
            self.body(Scope { depth: 0, together: self.barriers, in_free_loop: false, may_return: !self.barriers });
        format!(
            "kernel void test(global uint *out, global const uint *in) {{\n{local}{KERNEL_VARIABLES}\
             for (int i = 0; i < 8; i++) array[i] = x * i;\n{body}}}\n"
        )
    }

    fn faulty_kernel(&mut self) -> String {
        let local = if self.barriers { "local uint below[8], shared[128], above[8];\n" } else { "" };
        let body = self.body(Scope { depth: 0, together: self.barriers, in_free_loop: false, may_return: true });
        format!(
            "kernel void test(global uint *out, global const uint *in, global uint *alarm) {{\n{local}{KERNEL_VARIABLES}{}{body}{}}}\n",
            faults::set_canaries(self.barriers),
            faults::test_canaries(self.barriers)
        )
    }

    fn inlining(&mut self) -> &'static str {
        self.random.pick(&["", "__attribute__((noinline)) "])
    }

    /// Takes and returns a struct by value.
    fn formula(&mut self) -> String {
        let (attribute, index) = (self.inlining(), self.formulas);
        let [first, second] = [(); 2].map(|()| self.random.pick(&["+", "^", "*", "-", "|"]));
        self.formulas += 1;
        format!(
            "{attribute}Record formula{index}(Record r, uint a, ulong b) {{\n\
             if (a % 3 == 0) return r;\nr.b[a % 3] {first}= a;\nfor (uint i = b % 3; i; i--) r.d {second}= b + r.a++;\nreturn r;\n}}\n"
        )
    }

    fn function(&mut self) -> String {
        let together = self.barriers && (self.random.below(2) == 0 || self.is_faulty());
        let scope = Scope { depth: 2, together, in_free_loop: false, may_return: !together };
        let (attribute, body) = (self.inlining(), self.node("", |this| this.body(scope)));
        self.functions.push(together);
        format!(
            "{attribute}void f{}(global uint *out, global const uint *in, uint u, uint x, uint *p{}) {{\n\
             uint array[8] = {{1, 2, x, u}};\n{body}}}\n",
            self.functions.len() - 1,
            if together { ", local uint *shared" } else { "" }
        )
    }

    fn body(&mut self, scope: Scope) -> String {
        let ((vector, _, count), cell) = (self.plain_vector, self.random.pick(TYPES));
        let mut text = format!(
            "uint g = get_global_linear_id(), l = get_local_linear_id(), n = get_local_size(0) * get_local_size(1) * get_local_size(2);\n\
             Record r = {{x, {{1, 2, 3}}, 4, 5}}, s = r;\n{vector} w = ((global const {vector} *)in)[g];\nfloat f = x;\n\
             {cell} grid[2][3] = {{{{x}}, {{7, u}}}};\nuint sum = 0;\n"
        );
        for index in 0..VARIABLES {
            let (ty, start) = (self.random.pick(TYPES), self.random.pick(&["g", "u", "in[g]", "7", "l", "x"]));
            text += &format!("{ty} v{index} = {start};\n");
        }
        text += &self.declare_vectors();
        if self.is_faulty() {
            return text
                + faults::VARIABLES
                + &self.block(scope, 5)
                + "out[g] += sum + v0 + v1;\n*p += r.a;\n*gp += w[1];\n";
        }
        text += &self.block(scope, 6);
        let mut observed = vec![
            "sum += as_uint(f);\n".into(),
            "sum += s.a + s.b[1] + s.c + s.d + grid[0][1] + grid[1][u % 3];\n".into(),
            "for (int i = 0; i < 8; i++) sum = sum * 31 + array[i];\n".into(),
            format!("for (int i = 0; i < {count}; i++) sum = sum * 33 + w[i];\n"),
        ];
        observed.extend(
            (0..VARIABLES).map(|index| format!("sum = sum * 37 + (uint)v{index} + ((ulong)v{index} >> 32);\n")),
        );
        observed.extend(self.observe_vectors());
        // What nothing reads is dead code, which has faults of its own.
        for line in observed {
            let is_read = self.random.below(4) > 0;
            text += &self.node("", |_| if is_read { line } else { String::new() });
        }
        text + "out[g] += sum;\n*p += sum;\n"
    }
}

//! Statements with undefined behaviour, each of a kind that a pass could be tempted to rule out.
//!
//! None keeps a kernel from ending. The macro `CONFINED` guards those that only a safe launch promises to contain:
//! a checked one trusts a pointer into none of its objects, since that may be the host's shared memory.

use super::{Generator, Scope, TYPES};

/// What every body has, for the faults to work on.
pub(super) const VARIABLES: &str = "\
global uint *gp = out + g, *lost, *kept[2] = {out, gp};
uint unset, never_set[4];
";

/// Functions that do not return what they say.
pub(super) const FUNCTIONS: &str = "\
global uint *only_if(global uint *p, uint test) { if (test) return p; }
global uint *promised(global uint *p, uint test) { if (!test) __builtin_unreachable(); return p; }
__attribute__((noinline)) global uint *passed_on(global uint *p, uint test) { return promised(p, test) + 1; }
void add_apart(global uint *restrict a, global uint *restrict b, long i) { a[i] += 1; b[0] += a[i]; a[b[0] & 63] = 2; }
";

/// Private and local arrays that no statement names. A stray write may land in them, unseen by the host.
pub(super) fn set_canaries(has_local: bool) -> String {
    let local = if has_local { "for (int i = 0; i < 8; i++) below[i] = above[i] = 0xca11a5;\n" } else { "" };
    format!("uint canary[4] = {{0xca11a5, 0xca11a5, 0xca11a5, 0xca11a5}};\n{local}")
}

pub(super) fn test_canaries(has_local: bool) -> String {
    let local = if has_local { " | below[7 - x % 8] != 0xca11a5 | above[x % 8] != 0xca11a5" } else { "" };
    format!("if (canary[x % 4] != 0xca11a5{local}) *alarm = 1;\n")
}

/// Indices that are near an object's ends, far from it, or wrap on the way.
const INDICES: &[&str] = &[
    "g + 4 * ITEMS + 3",
    "5 * ITEMS - g",
    "(int)g - 3",
    "-(int)l",
    "l + 100",
    "2 * l + 5",
    "u + 5",
    "(int)in[g]",
    "in[g] % 300",
    "(long)in[g] * in[g + 1]",
    "(char)(g * 3)",
    "(int)x + (int)u + (INT_MAX - 9)",
    "(int)g * 0x10000001",
    "(int)g * 0x40000000 + (int)l",
    "g + 0x40000000u",
    "g + 0xfffffff9u",
    "(1ul << 62) + g",
    "unset",
    "never_set[g % 4]",
    "(g & 1 ? unset : g)",
    "out[0]",
    "(int)v1 / (int)(g % 3 - 1)",
    "g << v2",
];

impl Generator<'_> {
    pub(super) fn fault(&mut self, scope: Scope) -> String {
        let (index, value, test) = (self.random.pick(INDICES), self.value(1), self.condition());
        let (object, ty) = (self.object(), self.random.pick(TYPES));
        match self.random.below(22) {
            0 | 1 => format!("{object}[{index}] = {value};\n"),
            2 => format!("if ({test}) sum += (({ty} *)(uint *){object})[{index}] + table[{index}];\n"),
            3 => format!("if ({test}) (({ty} *)((uchar *)(uint *){object} + u % 4))[{index}] = {value};\n"),
            4 => format!("vstore3(vload4({index}, in).xyw, {index}, {object});\n"),
            5 => format!("atomic_{}(&gp[{index}], (uint){value});\n", self.random.pick(&["add", "xchg", "max"])),
            6 => format!(
                "__builtin_memcpy({object} + ({index}), in + g, {});\n",
                self.random.pick(&["12", "v0 % 99", "in[g]"])
            ),
            7 => format!("((Record *)(uint *){object})[{index}] = r;\n"),
            8 => self.far_pointer(object),
            9 => format!("for (int i = {index}, k = 0; k < 9; i++, k++) sum += {object}[i], gp[i] = sum;\n"),
            10 => format!("p = {test} ? (uint *){object} + ({index}) : p;\n"),
            11 | 12 => format!("gp = {};\n*gp = {value};\n", self.global_pointer(index, &test)),
            13 => format!("kept[v3 & 1] = gp + ({index}); *kept[{value} & 1] = 5;\n"),
            14 => format!("__builtin_assume((ulong)({index}) < 4); {object}[{index}] = 6;\n"),
            15 => format!("if ((ulong)({index}) > 3) __builtin_unreachable(); {object}[{index}] = 7;\n"),
            16 => format!("add_apart(gp, out + l, {index});\n"),
            17 => {
                let space = self.random.pick(&["local", "private", "global"]);
                format!("if ({test}) (({space} uint *)(uint *){object})[{index}] += {value};\n")
            }
            18 => format!("#ifdef CONFINED\n{}\n#endif\n", self.invented_pointer()),
            _ if self.barriers => self.race(scope),
            _ => format!("gp = out[0] & 1 ? out : gp + 9; out[0] += g; gp[{index}] = 8;\n"),
        }
    }

    fn object(&mut self) -> &'static str {
        let objects = ["shared", "shared", "out", "out", "gp", "array", "p", "never_set", "((global uint *)in)"];
        self.random.pick(&objects[if self.barriers { 0 } else { 2 }..])
    }

    /// An access that is inside its object for the first work-items, though its index is about to wrap.
    fn far_pointer(&mut self, object: &str) -> String {
        let (start, index) = self.random.pick(&[
            ("INT_MAX - 5l", "(int)x + (int)u + (INT_MAX - 8)"),
            ("INT_MAX - 5l", "(int)(l + u + 0x7ffffff0u) + 7"),
            ("0xfffffffal", "g + 0xfffffffau"),
            ("INT_MIN + 1l", "(int)(0x80000006u - l) - 2"),
        ]);
        format!("({object} - ({start}))[{index}] += 9;\n")
    }

    fn global_pointer(&mut self, index: &str, test: &str) -> String {
        match self.random.below(7) {
            0 => format!("{test} ? lost : gp"),
            1 => format!("only_if(gp, {test})"),
            2 => format!("passed_on(gp, {test})"),
            3 => format!("(global uint *)((ulong)out + 4 * ({index}))"),
            4 => format!("{test} ? 0 : out"),
            5 => "to_global(p)".into(),
            _ => format!("gp + ({index})"),
        }
    }

    fn invented_pointer(&mut self) -> &'static str {
        self.random.pick(&[
            "gp = (global uint *)((ulong)in[g] << 15); *gp = 10;",
            "gp = ((global uint *global *)out)[l]; *gp = 11;",
            "((uint *global *)out)[l] = p + in[g] % 40; p = ((uint *global *)out)[l ^ 1]; *p = 12;",
            "((uint *)kept)[0] += 4 * g; *kept[0] = 13;",
            "p = (uint *)((ulong)p ^ 64 << l % 8); *p = 14;",
        ])
    }

    /// Work-items that disagree about a word which all of them read, and then about the barriers that they reach.
    fn race(&mut self, scope: Scope) -> String {
        let (flag, writer) =
            (self.random.pick(&["shared[127]", "out[1]"]), self.random.pick(&["l == 0", "l == n / 2", "1"]));
        let (head, first) =
            (self.random.pick(&["if (seen)", "if (!seen)", "for (seen %= 3; seen; seen--)"]), self.random.below(2));
        let before =
            self.random.pick(&["for (uint k = in[l] & 3; k; k >>= 1) q++;", "q = in[g] & 1 ? q : gp;", "q += seen;"]);
        let inner = if self.random.below(3) == 0 { self.block(Scope { depth: 4, ..scope }, 2) } else { String::new() };
        format!(
            "{flag} = {first};\nbarrier(3);\n{{ uint seen = {flag};\nif ({writer}) {flag} = !seen;\n\
             {head} {{ global uint *q = out + l; {before}\nbarrier(3);\n*q = 15;\n{inner}}} }}\n"
        )
    }
}

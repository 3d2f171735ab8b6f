//! Integer expressions that mean the same in C. Arithmetic is unsigned, with signed operations on casts.

use super::{Dialect, Generator, TYPES, VARIABLES};

impl Generator<'_> {
    pub(super) fn variable(&mut self) -> String {
        format!("v{}", self.random.below(VARIABLES))
    }

    /// The same for the whole work-group, in the kernel itself.
    pub(super) fn uniform(&mut self) -> String {
        self.random.pick(&["u", "n", "in[u & 63]", "(u * 5 + n)", "table[u & 7]", "2u"]).into()
    }

    /// From 0 to 4095, and mostly evenly spaced.
    pub(super) fn index(&mut self) -> String {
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

    pub(super) fn condition(&mut self) -> String {
        let (ty, op) = (self.random.pick(TYPES), self.random.pick(&["<", "<=", ">", ">=", "==", "!="]));
        match self.random.below(6) {
            0 => format!("(({}) & 3) == 1", self.value(1)),
            1 => format!("l {op} {}", self.random.below(20)),
            2 => format!("({} {} {})", self.condition(), self.random.pick(&["&&", "||"]), self.condition()),
            _ => format!("({ty}){} {op} ({ty}){}", self.value(1), self.value(1)),
        }
    }

    /// A `uint` or a `ulong`.
    pub(super) fn value(&mut self, depth: u32) -> String {
        self.node("1u", |this| this.any_value(depth))
    }

    fn any_value(&mut self, depth: u32) -> String {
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
        let text = match self.random.below(18) {
            16 if self.formulas > 0 => format!(
                "formula{}(r, {a}, {b}).{}",
                self.random.below(self.formulas),
                self.random.pick(&["a", "d", "b[2]"])
            ),
            17 if self.dialect > Dialect::C => self.lane(depth - 1),
            0..=4 => format!("{a} {} {b}", self.random.pick(&["+", "-", "*", "&", "|", "^", "+"])),
            5 => {
                let (ty, op) = self.random.pick(&[(unsigned, "<<"), (unsigned, ">>"), (signed, ">>")]);
                format!("({ty}){a} {op} ({b} & {last_bit})")
            }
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
        match self.random.below(13) {
            0 => self.uniform(),
            1 => self.random.pick(&["g", "l", "x", "get_global_id(0)", "get_local_id(1)", "get_group_id(0)"]).into(),
            2 | 3 => format!("((global const {} *)in)[{}]", self.random.pick(TYPES), self.index()),
            4 => format!("{}[{} & 7]", self.random.pick(&["array", "table"]), self.random.pick(&["u", "v2", "3", "g"])),
            5 => self
                .random
                .pick(&["r.a", "s.c", "r.d", "s.b[2]", "*p", "w[1]", "grid[1][x % 3]", "grid[u & 1][2]"])
                .into(),
            6 => self.random.below(300).to_string(),
            // Ids and most variables are small, which would leave sign bits untried.
            7 => format!("((ulong){} + g + 1) * 0x9e3779b97f4a7c15ul", self.variable()),
            _ => self.variable(),
        }
    }
}

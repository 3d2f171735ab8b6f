//! Statements in which work-items share values: through local memory, atomics and collectives.

use super::{Dialect, Generator};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";
const COMMUTING: [&str; 6] = ["add", "sub", "xor", "or", "min", "max"];

impl Generator<'_> {
    /// The whole work-group must reach it. Local memory is free again afterwards.
    pub(super) fn exchange(&mut self) -> String {
        let (value, to) = (self.value(2), self.variable());
        match self.random.below(8) {
            0 => format!(
                "if (l == 0) shared[0] = 77;\n{BARRIER}if ({}) atomic_{}(&shared[0], (uint){value});\n{BARRIER}\
                 {to} ^= shared[0];\n{BARRIER}",
                self.condition(),
                self.random.pick(&COMMUTING)
            ),
            1 => format!(
                "shared[l] = {value};\nfor (uint step = 32; step > 0; step >>= 1) {{\n{BARRIER}\
                 if (l < step && l + step < n) shared[l] += shared[l + step];\n}}\n{BARRIER}{to} ^= shared[0];\n{BARRIER}"
            ),
            2 => format!(
                "((local uchar *)shared)[3 * l] = {value};\n{BARRIER}{to} ^= ((local uchar *)shared)[3 * (n - 1 - l)];\n{BARRIER}"
            ),
            3 if self.dialect > Dialect::C => {
                let collective = self.collective();
                format!("{to} ^= work_group_{collective}({}{value});\n", self.summable_cast())
            }
            _ => {
                let step = self.random.pick(&[1, 1, 2]);
                format!(
                    "shared[{step} * l] = {value};\n{BARRIER}{to} ^= shared[(uint)({}) % n * {step}];\n{BARRIER}",
                    self.index()
                )
            }
        }
    }

    fn collective(&mut self) -> String {
        let kind = self.random.pick(&["reduce", "scan_inclusive", "scan_exclusive"]);
        format!("{kind}_{}", self.random.pick(&["add", "min", "max"]))
    }

    /// A cast after which no sum overflows.
    fn summable_cast(&mut self) -> &'static str {
        self.random.pick(&["(uint)", "(ulong)", "(int)(short)", "(long)(int)"])
    }

    /// Each of the last words of `out` takes one operation.
    pub(super) fn atomic(&mut self) -> String {
        let (operation, value, word) =
            (self.random.below(COMMUTING.len()), self.value(2), self.random.pick(&["0", "g % 2", "u % 2"]));
        format!("atomic_{}(&out[4 * ITEMS + {} + {word}], (uint){value});\n", COMMUTING[operation], 2 * operation)
    }

    /// The whole work-group must reach it.
    pub(super) fn sub_group_operation(&mut self) -> String {
        let (value, to, cast) = (self.value(2), self.variable(), self.summable_cast());
        let lane = format!("(uint)({}) % get_sub_group_size()", self.index());
        let call = match self.random.below(if self.dialect >= Dialect::Full { 8 } else { 1 }) {
            0 => {
                return format!(
                    "{{ uint total = sub_group_reduce_add((uint){value});\n\
                     if (get_sub_group_local_id() == 0) atomic_add(&out[4 * ITEMS], total); }}\n"
                );
            }
            1 => {
                let (test, collective) = (self.condition(), self.collective());
                return format!("if ({test}) {to} ^= sub_group_non_uniform_{collective}({cast}{value});\n");
            }
            2 => format!("shuffle({cast}{value}, {lane})"),
            3 => format!("broadcast({cast}{value}, u % get_sub_group_size())"),
            4 => format!("{}({}) != 0", self.random.pick(&["all", "any"]), self.condition()),
            5 => format!("ballot({}).x", self.condition()),
            _ => format!("{}({cast}{value})", self.collective()),
        };
        format!("{to} ^= sub_group_{call};\n")
    }
}

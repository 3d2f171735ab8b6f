//! Control flow, calls and assignments.

use super::{Generator, Scope, TYPES};

impl Generator<'_> {
    pub(super) fn block(&mut self, scope: Scope, most: usize) -> String {
        (0..1 + self.random.below(most)).map(|_| self.node("", |this| this.statement(scope))).collect()
    }

    fn nested(&mut self, scope: Scope) -> String {
        format!("{{\n{}}}\n", self.block(Scope { depth: scope.depth + 1, ..scope }, 3))
    }

    fn statement(&mut self, scope: Scope) -> String {
        if self.is_faulty() && self.random.below(2) == 0 {
            return self.fault(scope);
        }
        match self.random.below(24) {
            0..=7 if scope.depth < 4 && self.budget > 0 => self.control(scope),
            8..=10 if scope.together => self.exchange(),
            8 | 9 if scope.in_free_loop => {
                format!("if ({}) {};\n", self.condition(), self.random.pick(&["break", "continue"]))
            }
            11 if scope.may_return => format!(
                "if ({} && {}) {{ out[g] += {}; return; }}\n",
                self.condition(),
                self.condition(),
                self.value(1)
            ),
            12 | 13 if !self.functions.is_empty() => self.call(scope),
            14 => self.atomic(),
            15..=17 if self.sub_groups && scope.together => self.sub_group_operation(),
            0..=2 | 18..=20 if !self.vectors.is_empty() => self.assign_vector(),
            _ => self.assignment(),
        }
    }

    fn call(&mut self, scope: Scope) -> String {
        let callee = self.random.below(self.functions.len());
        if self.functions[callee] && !scope.together {
            return self.assignment();
        }
        let (first, second, place) = (self.uniform(), self.value(1), self.place());
        format!(
            "f{callee}(out, in, {first}, {second}, {place}{});\n",
            if self.functions[callee] { ", shared" } else { "" }
        )
    }

    /// A pointer to a word that no other work-item uses.
    fn place(&mut self) -> &'static str {
        self.random.pick(&["&r.a", "&array[x & 7]", "&array[2]", "&out[ITEMS + g]", "p"])
    }

    /// A word that no other work-item uses, and that may have other names.
    fn word(&mut self) -> &'static str {
        self.random.pick(&[
            "*p",
            "*p",
            "r.a",
            "array[2]",
            "array[7]",
            "array[v2 & 7]",
            "array[u & 7]",
            "out[ITEMS + g]",
        ])
    }

    fn control(&mut self, scope: Scope) -> String {
        (self.labels, self.budget) = (self.labels + 1, self.budget - 1);
        let (id, uniform) = (self.labels, self.random.below(2) == 0);
        let inner = Scope { together: scope.together && (uniform || self.is_faulty()), ..scope };
        let looping = Scope { in_free_loop: !inner.together || self.is_faulty(), ..inner };
        let number = if uniform { self.uniform() } else { self.value(2) };
        let test = if uniform { format!("({number}) % 3 != 1") } else { self.condition() };
        match self.random.below(10) {
            0 => format!("if ({test}) {}", self.nested(inner)),
            1 | 2 => format!("if ({test}) {}else {}", self.nested(inner), self.nested(inner)),
            3 => format!(
                "for (uint i{id} = 0, e{id} = ({number}) % 5; i{id} < e{id}; i{id}++) {{\nv0 ^= i{id};\n{}}}\n",
                self.nested(looping)
            ),
            4 => format!("{{ uint k{id} = ({number}) % 4; do {}while (k{id}--); }}\n", self.nested(looping)),
            5 => format!(
                "for (int i{id} = 0; i{id} < 3; i{id}++) {{\narray[i{id} + 1] += (uint)v1;\n{}}}\n",
                self.nested(looping)
            ),
            6 => {
                let [a, b, c, d] = [(); 4].map(|()| self.nested(inner));
                format!(
                    "switch (({number}) % 7) {{\ncase 0: {a}case 1: case 5: {b}break;\ncase 2: {c}break;\ndefault: {d}}}\n"
                )
            }
            7 => format!(
                "for (uint *q{id} = array + ({number}) % 4; q{id} < array + 8; q{id} += 2) {{\nsum += *q{id};\n{}}}\n",
                self.nested(looping)
            ),
            8 => self.walk(id, scope),
            // A cycle with two ways in.
            _ => {
                let [a, b] = [(); 2].map(|()| self.nested(inner));
                format!(
                    "{{ uint k{id} = ({number}) % 3;\nif ({test}) goto b{id};\na{id}: {a}b{id}: {b}if (k{id}--) goto a{id}; }}\n"
                )
            }
        }
    }

    /// The loops over memory that the vectoriser has transforms for: in long steps, and along a row.
    fn walk(&mut self, id: usize, scope: Scope) -> String {
        const WALKS: &[[&str; 3]] = &[
            ["g", "2500", "ITEMS"],
            ["l", "150", "n"],
            ["g * 24", "g * 24 + 19", "1"],
            ["g * 9", "g * 9 + in[g] % 12", "1"],
            ["3", "u % 30 + 9", "1"],
        ];
        let ([start, end, step], counter) = (self.random.pick(WALKS), self.random.pick(&["int", "uint", "size_t"]));
        let (element, body) =
            (self.random.pick(TYPES), self.nested(Scope { together: false, in_free_loop: true, ..scope }));
        let body = if self.random.below(2) == 0 { &body } else { "" };
        format!(
            "for ({counter} i{id} = {start}; i{id} < {end}; i{id} += {step}) {{\n\
             sum = sum * 3 + (uint)((global const {element} *)in)[i{id}];\n{body}}}\n"
        )
    }

    fn assignment(&mut self) -> String {
        let (value, (vector, lane, count)) = (self.value(3), self.plain_vector);
        match self.random.below(22) {
            0 => format!("array[({}) & 7] = {value};\n", self.value(1)),
            1 => format!("out[ITEMS + g] ^= {value};\n"),
            2 => format!("out[2 * ITEMS + 2 * g + (({}) & 1)] += {value};\n", self.value(1)),
            3 => format!("r.{} = {value};\n", self.random.pick(&["a", "b[1]", "c", "d", "b[u % 3]"])),
            4 => self.random.pick(&["s = r;\n", "r = s;\n", "s = ((global const Record *)in)[g];\n"]).into(),
            5 => format!("w[{}] = {value};\n", self.random.below(count)),
            6 => format!("w = w {} ({lane})({value});\n", self.random.pick(&["+", "*", "^", "-"])),
            7 => format!("w += ((global const {vector} *)in)[(uint)({}) % 1024] >> (w & ({lane})7);\n", self.index()),
            8 => format!(
                "f = (float)({}){value} {} (f < 1e6f && f > -1e6f ? f : 0.5f);\n",
                self.random.pick(TYPES),
                self.random.pick(&["+", "-", "*"])
            ),
            9 => format!("*p ^= {value};\n"),
            10 => format!("p = {} ? (uint *){} : (uint *){};\n", self.condition(), self.place(), self.place()),
            11 => format!("grid[({}) & 1][({}) % 3] = {value};\n", self.value(0), self.value(0)),
            12 => format!("((global uchar *)(out + 2 * ITEMS))[8 * g + {}] = {value};\n", self.random.below(8)),
            // A store between two loads, which it may or may not change.
            13 | 14 => {
                let (read, written) = (self.word(), self.word());
                format!("{{ uint before = {read}; {written} = {value}; sum += before * 3 + {read}; }}\n")
            }
            15 => format!("p = {};\n", self.place()),
            _ => format!("{} = {value};\n", self.variable()),
        }
    }
}

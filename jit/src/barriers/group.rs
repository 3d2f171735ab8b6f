//! The loop over a work-group's vectors, which each region is wrapped in.

use lanecl_ir::*;

pub struct Group {
    /// The variable that holds the running vector's number.
    pub vector: Value,
    /// How many there are.
    pub vectors: Value,
    /// Where to go when the whole work-group has returned.
    pub done: Block,
}

impl Group {
    pub fn first_vector(&self, builder: &mut Builder, body: Block) {
        let zero = builder.constant(Type::I64, 0);
        builder.store(self.vector, zero);
        builder.jump(body, &[]);
    }

    pub fn next_vector(&self, builder: &mut Builder, again: Edge, after: Edge) {
        if builder.function.as_const(self.vectors) == Some(1) {
            return builder.end(Terminator::Jump(after));
        }
        let current = builder.load(Type::I64, self.vector);
        let next = builder.binary_const(Binary::Add, current, 1);
        builder.store(self.vector, next);
        let more = builder.compare(Compare::ULt, next, self.vectors);
        builder.branch(more, again, after);
    }
}

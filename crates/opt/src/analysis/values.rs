//! Where values are defined and used.

use lanecl_ir::*;

/// The number of instructions that the entry reaches.
pub fn size(function: &Function) -> usize {
    cfg::reverse_post_order(function).iter().map(|&block| function[block].body.len() + 1).sum()
}

/// Every operand in a block.
pub fn uses(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let data = &function[block];
    data.body.iter().flat_map(|&value| function[value].args.iter().copied()).chain(data.end.uses())
}

/// The variable whose address this is.
pub fn variable_at(function: &Function, pointer: Value) -> Option<Variable> {
    match function[pointer].op {
        Op::VariableAddr(variable) => Some(variable),
        _ => None,
    }
}

/// For each value, the block that defines it, if that is one of these. Constants and addresses of objects have none.
pub fn defining_blocks(function: &Function, blocks: &[Block]) -> Vec<Option<Block>> {
    let mut defined_in = vec![None; function.insts.len()];
    for &block in blocks {
        for value in function[block].params.iter().chain(&function[block].body) {
            defined_in[value.index()] = Some(block);
        }
    }
    defined_in
}

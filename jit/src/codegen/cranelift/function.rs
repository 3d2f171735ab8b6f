//! Lowering one function: its blocks, its calls, and the registers that each value is split into.

use cranelift_codegen::ir::condcodes::CondCode;
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, types,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::analysis::loops::Forest;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::symbols;
use crate::artifact::Symbol;
use crate::codegen::host_callee;
use crate::codegen::masks::{self, DEFAULT_WIDTH, held_as};
use crate::target::Target;

pub const REGISTER_BYTES: u32 = 16;

pub type Reg = clif::Value;
/// A scalar's register, or a vector's, the last of which may have lanes to spare that hold anything.
pub type Regs = SmallVec<[Reg; 4]>;

pub fn lane_type(ty: Type) -> clif::Type {
    match ty.scalar {
        Scalar::Void | Scalar::Bool | Scalar::I8 => types::I8,
        Scalar::I16 | Scalar::F16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 | Scalar::Ptr(_) => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    }
}

/// The vector type of a full register of these lanes.
pub fn filled(lane: clif::Type) -> clif::Type {
    lane.by(REGISTER_BYTES / lane.bytes()).expect("a 128-bit vector")
}

pub fn reg_type(ty: Type) -> clif::Type {
    if ty.is_vector() { filled(lane_type(ty)) } else { lane_type(ty) }
}

pub fn reg_count(ty: Type) -> usize {
    if ty.is_vector() { ty.bytes().div_ceil(REGISTER_BYTES) as usize } else { usize::from(!ty.is_void()) }
}

fn reg_types(ty: Type) -> impl Iterator<Item = clif::Type> {
    std::iter::repeat_n(reg_type(ty), reg_count(ty))
}

pub fn signature(params: &[Type], result: Type, call_conv: CallConv) -> clif::Signature {
    let passed = |&ty: &Type| reg_types(held_as(ty, DEFAULT_WIDTH)).map(AbiParam::new);
    clif::Signature { params: params.iter().flat_map(passed).collect(), returns: passed(&result).collect(), call_conv }
}

pub struct Lowering<'a> {
    pub source: &'a Function,
    pub out: FunctionBuilder<'a>,
    pub target: &'a Target,
    pub forest: &'a Forest,
    /// The block of the source that is being lowered.
    pub block: Block,
    blocks: Vec<Option<clif::Block>>,
    regs: Vec<Regs>,
    /// For each mask, the width of its lanes in registers.
    pub widths: Vec<u8>,
    /// For each value, whether it has only one use, which is in its own block.
    pub is_last_use: Vec<bool>,
    /// Masks that have been converted to another width, or with width 0 to bits, and where.
    pub converted: FxHashMap<(Value, u32), (Regs, Block)>,
    /// The shuffles that this block has done already.
    pub shuffled: FxHashMap<(Reg, Reg, [u8; 16]), Reg>,
    variables: FxHashMap<Variable, clif::StackSlot>,
    keeps_places: bool,
    /// For a debugger: the addresses of the source's variables.
    addresses: Option<clif::StackSlot>,
}

/// With `keeps_places`, gives the slot that has the addresses of the source's variables, if there is one.
pub fn lower(
    source: &Function,
    out: &mut clif::Function,
    context: &mut FunctionBuilderContext,
    target: &Target,
    config: TargetFrontendConfig,
    keeps_places: bool,
) -> Option<clif::StackSlot> {
    let forest = &Forest::find(source);
    let cfg = &forest.cfg;
    let mut lowering = Lowering {
        source,
        out: FunctionBuilder::new(out, context),
        target,
        forest,
        block: Function::ENTRY,
        blocks: vec![None; source.blocks.len()],
        regs: vec![Regs::new(); source.insts.len()],
        widths: masks::choose_widths(source, cfg),
        is_last_use: used_once_nearby(source, cfg),
        converted: FxHashMap::default(),
        shuffled: FxHashMap::default(),
        variables: FxHashMap::default(),
        keeps_places,
        addresses: None,
    };
    cfg.order.iter().for_each(|&block| lowering.declare_block(block));
    cfg.order.iter().for_each(|&block| lowering.lower_block(block));
    lowering.out.seal_all_blocks();
    lowering.out.finalize(config);
    lowering.addresses
}

impl Lowering<'_> {
    /// A value's type in registers.
    pub fn held(&self, value: Value) -> Type {
        held_as(self.source.ty(value), self.widths[value.index()].into())
    }

    fn declare_block(&mut self, block: Block) {
        let new = self.out.create_block();
        if self.source[block].cold && block != Function::ENTRY {
            self.out.set_cold_block(new);
        }
        for &param in &self.source[block].params {
            self.regs[param.index()] =
                reg_types(self.held(param)).map(|ty| self.out.append_block_param(new, ty)).collect();
        }
        self.blocks[block.index()] = Some(new);
    }

    fn lower_block(&mut self, block: Block) {
        self.block = block;
        self.shuffled.clear();
        self.out.switch_to_block(self.blocks[block.index()].expect("it was declared"));
        let mut body = self.source[block].body.iter().copied().peekable();
        while let Some(value) = body.next() {
            if self.keeps_places && self.source[value].place != Place::NONE {
                self.out.set_srcloc(clif::SourceLoc::new(self.source[value].place.as_u32()));
            }
            match body.peek().and_then(|&next| Some((next, self.load_for(value, next)?))) {
                Some((user, (loaded, regs))) => {
                    (self.regs[value.index()], self.regs[user.index()]) = (smallvec![loaded], regs);
                    body.next();
                }
                None => self.regs[value.index()] = self.inst(value),
            }
        }
        match &self.source[block].end {
            Terminator::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.out.ins().jump(to, &args)
            }
            Terminator::Branch(condition, edges) => {
                let (mut sides, mut condition) =
                    (edges.each_ref().map(|edge| self.edge(edge)), self.scalar(*condition));
                // Cranelift lays the second side out next, which should be the one that stays in a loop.
                if self.forest.depth(edges[0].to) > self.forest.depth(edges[1].to)
                    && let Some(opposite) = self.opposite(condition)
                {
                    sides.reverse();
                    condition = opposite;
                }
                let [(first, first_args), (second, second_args)] = sides;
                self.out.ins().brif(condition, first, &first_args, second, &second_args)
            }
            Terminator::Return(Some(result)) => {
                let regs = self.at_width(*result, DEFAULT_WIDTH);
                self.out.ins().return_(&regs)
            }
            Terminator::Return(None) | Terminator::Unreachable => {
                let regs = self.constant(held_as(self.source.result, DEFAULT_WIDTH), |_| 0);
                self.out.ins().return_(&regs)
            }
        };
    }

    /// The negation of an integer comparison, which costs nothing since a branch repeats the comparison anyway.
    fn opposite(&mut self, condition: Reg) -> Option<Reg> {
        let dfg = &self.out.func.dfg;
        let clif::InstructionData::IntCompare { cond, args: [x, y], .. } =
            dfg.insts[dfg.value_def(condition).inst()?]
        else {
            return None;
        };
        Some(self.out.ins().icmp(cond.complement(), x, y))
    }

    fn edge(&mut self, edge: &Edge) -> (clif::Block, Vec<BlockArg>) {
        let pairs = edge.args.iter().zip(&self.source[edge.to].params);
        let args = pairs
            .flat_map(|(&arg, param)| self.at_width(arg, self.widths[param.index()].into()))
            .map(BlockArg::from)
            .collect();
        (self.blocks[edge.to.index()].expect("it was declared"), args)
    }

    fn inst(&mut self, value: Value) -> Regs {
        let inst = &self.source[value];
        match &inst.op {
            Op::Cast(op) => self.cast(*op, value),
            op if op.is_lanewise() && inst.ty.is_vector() => self.vector_arithmetic(value),
            op if op.is_lanewise() => {
                let args: Regs = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
                smallvec![self.scalar_arithmetic(inst, &args)]
            }
            Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => self.rearrange(value),
            Op::Simd(op @ (Simd::Any | Simd::All)) => smallvec![self.test_lanes(inst.args[0], *op == Simd::All)],
            Op::Simd(Simd::MaskBits) => smallvec![self.mask_bits(inst.args[0])],

            Op::Call(_) | Op::CallHost => self.call(inst),
            Op::Hint(Hint::Described) => self.keep_address(inst.args[0], inst.args[1]),
            _ => self.memory(inst),
        }
    }

    fn keep_address(&mut self, address: Value, number: Value) -> Regs {
        let count = self.source.source.as_ref().map_or(0, |source| source.variables.len());
        if let Some(number) = self.source.as_const(number).filter(|&number| number < count as u64) {
            let slot = *self.addresses.get_or_insert_with(|| new_slot(&mut self.out, 8 * count as u32));
            let (place, address) =
                (self.out.ins().stack_addr(types::I64, slot, 8 * number as i32), self.scalar(address));
            self.out.ins().store(MemFlagsData::trusted(), address, place, 0);
        }
        Regs::new()
    }

    fn call(&mut self, inst: &Inst) -> Regs {
        let (symbol, args) = match inst.op {
            Op::Call(callee) => (Symbol::Function(callee.as_u32()), &inst.args[..]),
            _ => (Symbol::Host(host_callee(self.source, inst)), &inst.args[1..]),
        };
        let params: Vec<Type> = args.iter().map(|&arg| self.source.ty(arg)).collect();
        let signature = self.out.import_signature(signature(&params, inst.ty, self.out.func.signature.call_conv));
        let name = symbols::declare(self.out.func, symbol);
        let callee =
            self.out.import_function(clif::ExtFuncData { name, signature, colocated: false, patchable: false });
        let args: Vec<Reg> = args.iter().flat_map(|&arg| self.at_width(arg, DEFAULT_WIDTH)).collect();
        let call = self.out.ins().call(callee, &args);
        self.out.inst_results(call).into()
    }

    fn address_of(&mut self, symbol: Symbol) -> Reg {
        let name = symbols::declare(self.out.func, symbol);
        let data = clif::GlobalValueData::Symbol { name, offset: 0.into(), colocated: false, tls: false };
        let global = self.out.create_global_value(data);
        self.out.ins().symbol_value(types::I64, global)
    }

    /// A value's registers. Constants are made anew for each use, so that they become operands and hold no register.
    pub fn regs(&mut self, value: Value) -> Regs {
        match self.source[value].op {
            Op::Const(_) | Op::ConstVector(_) | Op::Undef => self.constant_as(value, self.held(value)),
            Op::GlobalAddr(id) => smallvec![self.address_of(Symbol::Variable(id.as_u32()))],
            Op::VariableAddr(variable) => {
                let size = self.source.variables[variable].size as u32;
                let slot = *self.variables.entry(variable).or_insert_with(|| new_slot(&mut self.out, size));
                smallvec![self.out.ins().stack_addr(types::I64, slot, 0)]
            }
            _ => self.regs[value.index()].clone(),
        }
    }

    pub fn scalar(&mut self, value: Value) -> Reg {
        self.regs(value)[0]
    }

    pub fn constant_as(&mut self, value: Value, held: Type) -> Regs {
        let (source, is_mask) = (self.source, self.source.ty(value) != held);
        let bits = |lane: usize| source.const_lane(value, lane).unwrap_or(0);
        self.constant(held, |lane| if is_mask { bits(lane).wrapping_neg() } else { bits(lane) })
    }

    pub fn constant(&mut self, ty: Type, bits: impl Fn(usize) -> u64) -> Regs {
        if !ty.is_vector() {
            let scalar = |ty: clif::Type| match ty {
                types::F32 => self.out.ins().f32const(clif::immediates::Ieee32::with_bits(bits(0) as u32)),
                types::F64 => self.out.ins().f64const(clif::immediates::Ieee64::with_bits(bits(0))),
                _ => self.int(ty, bits(0)),
            };
            return reg_types(ty).map(scalar).collect();
        }
        let (size, last) = (ty.lane_bytes() as usize, usize::from(ty.lanes) - 1);
        let mut previous: Option<([u8; 16], Reg)> = None;
        let register = |index: usize| {
            let bytes: [u8; 16] =
                std::array::from_fn(|at| (bits(((16 * index + at) / size).min(last)) >> (at % size * 8)) as u8);
            let reg = previous
                .filter(|(held, _)| *held == bytes)
                .map_or_else(|| self.bytes(reg_type(ty), bytes), |(_, reg)| reg);
            previous.insert((bytes, reg)).1
        };
        (0..reg_count(ty)).map(register).collect()
    }

    pub fn bytes(&mut self, ty: clif::Type, bytes: [u8; 16]) -> Reg {
        let constant = self.out.func.dfg.constants.insert(bytes[..].into());
        self.out.ins().vconst(ty, constant)
    }

    /// An integer, or a register with it in every lane.
    pub fn int(&mut self, ty: clif::Type, bits: u64) -> Reg {
        if ty.is_vector() {
            let size = ty.lane_type().bytes() as usize;
            return self.bytes(ty, std::array::from_fn(|at| (bits >> (at % size * 8)) as u8));
        }
        self.out.ins().iconst(ty, (bits & (u64::MAX >> (64 - ty.bits()))) as i64)
    }

    pub fn type_of(&self, reg: Reg) -> clif::Type {
        self.out.func.dfg.value_type(reg)
    }

    pub fn bitcast(&mut self, reg: Reg, ty: clif::Type) -> Reg {
        if self.type_of(reg) == ty {
            return reg;
        }
        self.out.ins().bitcast(ty, MemFlagsData::new().with_endianness(clif::Endianness::Little), reg)
    }
}

fn used_once_nearby(source: &Function, cfg: &Cfg) -> Vec<bool> {
    let (mut homes, mut uses) = (vec![None; source.insts.len()], vec![0u8; source.insts.len()]);
    for &block in &cfg.order {
        let data = &source[block];
        data.params.iter().chain(&data.body).for_each(|value| homes[value.index()] = Some(block));
        for used in data.body.iter().flat_map(|&value| source[value].args.iter().copied()).chain(data.end.uses()) {
            let weight = if homes[used.index()] == Some(block) { 1 } else { 2 };
            uses[used.index()] = uses[used.index()].saturating_add(weight);
        }
    }
    uses.into_iter().map(|count| count == 1).collect()
}

fn new_slot(out: &mut FunctionBuilder, bytes: u32) -> clif::StackSlot {
    out.create_sized_stack_slot(StackSlotData::new(
        StackSlotKind::ExplicitSlot,
        bytes.next_multiple_of(REGISTER_BYTES),
        4,
    ))
}

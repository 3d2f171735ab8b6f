//! Blocks, and the functions that enqueue them.
//!
//! OpenCL C lets the compiler know which literal each block comes from. So a block's value is a struct of what it has
//! captured, each literal has a struct type of its own, and a call passes that struct to the literal's function.

use lanecl_ir::abi::enqueue::{Question, TAG};
use lanecl_ir::{ArgKind, KernelArg, KernelInfo, Linkage};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::Space;
use crate::c::ast::{Body, Data, ExprId, ExprKind, Function, FunctionId, ObjectId, Stmt, Storage};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::types::{Qualified, RecordId, Type};

#[derive(Default)]
pub(super) struct Blocks {
    functions: FxHashMap<RecordId, FunctionId>,
    /// For those that are enqueued: the constant that holds their kernel's number.
    tags: FxHashMap<RecordId, ExprId>,
    ndrange: Option<Type>,
}

pub(super) fn question(name: &str) -> Option<Question> {
    Some(match name.strip_prefix("get_kernel_")? {
        "work_group_size" => Question::WorkGroupSize,
        "preferred_work_group_size_multiple" => Question::PreferredMultiple,
        "sub_group_count_for_ndrange" => Question::SubGroupCount,
        "max_sub_group_size_for_ndrange" => Question::MaxSubGroupSize,
        _ => return None,
    })
}

impl Checker<'_> {
    /// Declares the function of a new block, whose first parameter is a struct with no members yet.
    pub fn begin_block(&mut self, outer: &str, result: Type, params: &[Type], pos: Pos) -> (FunctionId, RecordId) {
        let tag = self.cx.names.intern("block");
        let record = self.program.types.add_record(false, Some(tag));
        self.program.types.record_mut(record).size = Some(1);
        let name = format!("{outer}.block{}", self.blocks.functions.len() + 1);
        let function = self.add_function(&name, [&[Type::Record(record)], params].concat(), result, pos);
        self.blocks.functions.insert(record, function);
        (function, record)
    }

    fn add_function(&mut self, name: &str, params: Vec<Type>, result: Type, pos: Pos) -> FunctionId {
        let name = self.cx.names.intern(name);
        self.program.functions.push(Function::new(name, params, result, Linkage::Internal, pos));
        FunctionId(self.program.functions.len() as u32 - 1)
    }

    /// The copy of a variable that lies at `offset` among a block's captures.
    pub fn captured(&mut self, captures: ObjectId, offset: u64, ty: Type, pos: Pos) -> ExprId {
        let (captures, mut ty) = (self.object(captures, pos), Qualified::from(ty).in_space(Space::Private));
        ty.qualifiers.is_const = true;
        self.push(ExprKind::Member(captures, offset), ty, pos, true)
    }

    /// The function that a value of this type calls, if it is a block.
    pub fn block_function(&self, ty: Type) -> Option<FunctionId> {
        let Type::Record(record) = ty else { return None };
        self.blocks.functions.get(&record).copied()
    }

    /// The type with which a block could be declared. Any other value's is its own.
    pub fn declared_type(&mut self, value: ExprId) -> Type {
        let Some(function) = self.block_function(self.ty(value)) else { return self.ty(value) };
        let Function { params, result, .. } = &self.program.functions[function.0 as usize];
        self.program.types.block(*result, params[1..].iter().copied())
    }

    pub fn call_block(&mut self, function: FunctionId, block: ExprId, args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let expected = self.program[function].params.len() - 1;
        if args.len() != expected {
            return Err(self.wrong_count("block", expected, args.len(), pos));
        }
        let args = [self.value(block)?].into_iter().chain(args).collect();
        self.call(self.program[function].name, &[function], args, pos)
    }

    /// It has clang's members.
    pub fn ndrange_type(&mut self) -> Type {
        *self.blocks.ndrange.get_or_insert_with(|| {
            let (types, names) = (&mut self.program.types, &mut self.cx.names);
            let (record, sizes) =
                (types.add_record(false, Some(names.intern("ndrange_t"))), types.array_of(Type::ULONG, Some(3)));
            types.add_field(record, names.intern("workDimension"), Type::UINT);
            for name in ["globalWorkOffset", "globalWorkSize", "localWorkSize"] {
                types.add_field(record, names.intern(name), sizes);
            }
            Type::Record(record)
        })
    }

    /// Calls one of the library's functions that programs do not name.
    fn call_library(&mut self, name: &str, args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let function = self.cx.names.intern(name);
        self.call(function, &[], args, pos)
    }

    /// The address of a copy of `value`, which exists once `steps` have been evaluated.
    fn address_of_copy(&mut self, value: ExprId, steps: &mut Vec<ExprId>) -> Result<ExprId> {
        let (ty, pos) = (self.ty(value), self.pos(value));
        let place = self.temporary(ty, pos);
        steps.push(self.add(ExprKind::Assign(place, value), ty, pos));
        self.address_of(place, pos)
    }

    fn range_operand(&mut self, range: ExprId, steps: &mut Vec<ExprId>) -> Result<ExprId> {
        let ty = self.ndrange_type();
        let range = self.coerce(range, ty, "initializing a parameter of type")?;
        self.address_of_copy(range, steps)
    }

    pub(super) fn ndrange(&mut self, name: &str, args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        if !(1..=3).contains(&args.len()) {
            return self.error(pos, format!("'{name}' takes 1 to 3 arguments, not {}", args.len()));
        }
        let ty = self.ndrange_type();
        let range = self.temporary(ty, pos);
        let args = [self.address_of(range, pos)?].into_iter().chain(args).collect();
        let (fill, result) = (self.call_library(&format!("__{name}"), args, pos)?, self.load(range));
        Ok(self.sequence(vec![fill], result))
    }

    /// The address of the tag of a block's kernel, and how many local pointers that takes.
    fn block_kernel(&mut self, block: ExprId) -> Result<(ExprId, usize)> {
        let (ty, pos) = (self.ty(block), self.pos(block));
        let (Type::Record(record), Some(function)) = (ty, self.block_function(ty)) else {
            return self.error(pos, format!("expected a block, but this is {}", self.show(ty)));
        };
        if !self.blocks.tags.contains_key(&record) {
            let number = self.blocks.tags.len() as u32;
            self.add_block_kernel(function, record, number, pos)?;
            let tag = self.constant_object(TAG, Type::UINT, Data::from(number.to_le_bytes().to_vec()), pos);
            self.blocks.tags.insert(record, tag);
        }
        Ok((self.address_of(self.blocks.tags[&record], pos)?, self.program[function].params.len() - 1))
    }

    /// An image's description belongs to one launch.
    fn holds_image(&self, ty: Type) -> bool {
        match ty {
            Type::Record(record) if self.block_function(ty).is_some() => {
                self.program.types.record(record).fields.iter().any(|field| self.holds_image(field.ty.ty))
            }
            _ => matches!(ty, Type::Image(..)),
        }
    }

    fn add_block_kernel(&mut self, function: FunctionId, record: RecordId, number: u32, pos: Pos) -> Result<()> {
        let (Function { name, params, result, .. }, types) = (&self.program[function], &self.program.types);
        let is_local = |&ty: &Type| types.pointee(ty).is_some_and(|to| to.space() == Space::Local);
        if *result != Type::Void || !params[1..].iter().all(is_local) {
            return self.error(pos, "a block that is enqueued returns 'void', and takes only pointers to local memory");
        }
        if self.holds_image(params[0]) {
            return self.error(pos, "a block that is enqueued cannot capture an image");
        }
        let (size, align) = (types.size(params[0]).unwrap_or(0), types.record(record).align);
        let captures = ArgKind::Aggregate { size: size.try_into().unwrap_or(u32::MAX), align };
        let local = |index: usize| {
            KernelArg::implicit(&format!("local argument {index}"), ArgKind::Pointer(lanecl_ir::Space::Local))
        };
        let args =
            [KernelArg::implicit("captures", captures)].into_iter().chain((1..params.len()).map(local)).collect();
        let (name, params) = (*name, params.clone());
        let private = |&ty: &Type| Qualified::from(ty).in_space(Space::Private);
        let objects: Vec<_> =
            params.iter().map(|ty| self.add_object(name, private(ty), Storage::Automatic, pos)).collect();
        let places: Vec<_> = objects.iter().map(|&object| self.object(object, pos)).collect();
        let values = places.into_iter().map(|place| self.load(place)).collect();
        let statements = vec![Stmt::Expr(self.add(ExprKind::Call(function, values), Type::Void, pos))];
        let kernel = self.add_function(&self.name(name), params, Type::Void, pos);
        self.program[kernel].kernel = Some(Box::new(KernelInfo { args, block: Some(number), ..KernelInfo::default() }));
        self.program[kernel].body = Some(Box::new(Body { params: objects, statements, labels: 0 }));
        Ok(())
    }

    pub(super) fn enqueue_kernel(&mut self, args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let null = self.constant(0, Type::INT, pos);
        let (queue, flags, range, events, block, sizes) = match args[..] {
            [queue, flags, range, block, ref sizes @ ..] if !self.ty(block).is_arithmetic() => {
                (queue, flags, range, [null; 3], block, sizes)
            }
            [queue, flags, range, count, list, event, block, ref sizes @ ..] => {
                (queue, flags, range, [count, list, event], block, sizes)
            }
            _ => return self.error(pos, "'enqueue_kernel' takes a queue, flags, a range, perhaps events, and a block"),
        };
        let (tag, locals) = self.block_kernel(block)?;
        if sizes.len() != locals {
            let message = format!("the block takes {locals} local pointers, but {} sizes are given", sizes.len());
            return self.error(pos, message);
        }
        let mut steps = Vec::new();
        let (range, captures) = (self.range_operand(range, &mut steps)?, self.address_of_copy(block, &mut steps)?);
        let sizes = if locals == 0 { null } else { self.local_sizes(sizes, pos)? };
        let args = [&[queue, flags, range][..], &events, &[tag, captures, sizes]].concat();
        let call = self.call_library("__enqueue_kernel", args, pos)?;
        Ok(self.sequence(steps, call))
    }

    /// A pointer to an array of them.
    fn local_sizes(&mut self, sizes: &[ExprId], pos: Pos) -> Result<ExprId> {
        let part = |(&size, index): (&ExprId, u64)| {
            Ok((4 * index, self.coerce(size, Type::UINT, "initializing a size of type")?))
        };
        let parts = sizes.iter().zip(0..).map(part).collect::<Result<_>>()?;
        let ty = Qualified::from(self.program.types.array_of(Type::UINT, Some(sizes.len() as u64)));
        let array = self.add_object(Default::default(), ty.in_space(Space::Private), Storage::Automatic, pos);
        let literal = self.compound_literal(array, parts, pos);
        self.value(literal)
    }

    pub(super) fn describe_block(
        &mut self,
        name: &str,
        question: Question,
        args: Vec<ExprId>,
        pos: Pos,
    ) -> Result<ExprId> {
        let mut steps = Vec::new();
        let (range, block) = match question {
            Question::WorkGroupSize | Question::PreferredMultiple => {
                (self.constant(0, Type::INT, pos), self.exactly::<1>(name, &args, pos)?[0])
            }
            Question::SubGroupCount | Question::MaxSubGroupSize => {
                let [range, block] = self.exactly(name, &args, pos)?;
                (self.range_operand(range, &mut steps)?, block)
            }
        };
        let args = vec![self.block_kernel(block)?.0, range, self.constant(question as u64, Type::UINT, pos)];
        let call = self.call_library("__describe_block", args, pos)?;
        Ok(self.sequence(steps, call))
    }

    /// A queue or an event as a number, so that it can be compared with another, or a queue with 0.
    pub(super) fn handle_bits(&mut self, handle: ExprId, ty: Type) -> Result<ExprId> {
        let handle = self.coerce(handle, ty, "comparing")?;
        self.reinterpret(handle, Type::ULONG, self.pos(handle))
    }
}

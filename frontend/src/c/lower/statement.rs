//! Function bodies and control flow.

use lanecl_ir::{self as ir, Block, Builder, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use super::debug::Notes;
use super::place::Target;
use super::{UnitLowering, ir_type};
use crate::c::ast::{Body, ExprId, Function, Initializer, Label, Loop, ObjectId, Program, Stmt, Switch, Unroll};
use crate::c::source::Pos;
use crate::c::types::Type;

/// A jump out of more variables than this leaves them alive, which keeps the code linear in the source.
const MAX_ENDS_PER_JUMP: usize = 32;

pub struct Lowering<'a, 'u> {
    pub unit: &'a mut UnitLowering<'u>,
    pub program: &'u Program,
    pub b: Builder<'a>,
    /// The address of each private object.
    variables: FxHashMap<ObjectId, Value>,
    places: FxHashMap<u32, ir::Place>,
    /// The targets of the updates being evaluated, each with its old value once that is read.
    pub updates: Vec<(Target<'u>, Option<Value>)>,
    labels: Vec<Option<Block>>,
    breaks: Vec<Exit>,
    continues: Vec<Exit>,
    /// The variables in scope that a pointer could outlive.
    live: Vec<Value>,
    /// Where a struct is returned.
    result: Option<Value>,
    /// Only for a debugger.
    pub(super) notes: Option<Notes>,
}

#[derive(Clone, Copy)]
struct Exit {
    to: Block,
    /// How many variables stay alive.
    live: usize,
}

pub fn lower_body<'u>(unit: &mut UnitLowering<'u>, source: &Function, body: &'u Body, function: &mut ir::Function) {
    let mut params = function.params().to_vec().into_iter();
    let result = source.result.is_aggregate().then(|| params.next()).flatten();
    let (variables, places, updates, breaks, continues, live) = Default::default();
    let (program, labels) = (unit.program, vec![None; body.labels]);
    let b = Builder::new(function, ir::Function::ENTRY);
    let notes = unit.dialect.describes.then(Notes::default);
    let mut this =
        Lowering { unit, program, b, variables, places, updates, labels, breaks, continues, live, result, notes };
    if this.notes.is_some() {
        this.at(source.pos);
    }
    for (&id, value) in body.params.iter().zip(params) {
        let object = &program[id];
        this.note_object(id);
        if object.ty.ty.is_aggregate() {
            // The caller has made a copy.
            this.variables.insert(id, value);
        } else {
            let address = this.variable(id);
            this.at(object.pos);
            this.store_at(address, object.ty, value);
        }
    }
    this.note_body();
    body.statements.iter().for_each(|statement| this.statement(statement));
    this.end_lifetimes(0);
    let ty = this.b.function.result;
    let value = (!ty.is_void()).then(|| this.b.function.undef(ty));
    this.b.end(Terminator::Return(value));
    this.describe(source);
}

impl<'u> Lowering<'_, 'u> {
    /// Gives the instructions that follow this position.
    pub fn at(&mut self, pos: Pos) {
        if !self.unit.dialect.is_library {
            self.b.place =
                *self.places.entry(pos.0).or_insert_with(|| self.b.function.places.push(self.unit.place(pos)));
        }
    }

    pub fn ir_type(&self, ty: Type) -> ir::Type {
        ir_type(self.program, ty)
    }

    pub fn size(&self, ty: Type) -> u64 {
        self.program.types.size(ty).unwrap_or(0)
    }

    /// The address of a private object.
    pub fn variable(&mut self, id: ObjectId) -> Value {
        let (object, size) = (&self.program[id], self.size(self.program[id].ty.ty));
        let name = &**self.unit.cx.names.text(object.name);
        *self.variables.entry(id).or_insert_with(|| self.b.function.add_variable(name, size, object.align))
    }

    /// The address of a new private object without a name.
    pub fn temporary(&mut self, ty: Type) -> Value {
        self.b.function.add_variable("temporary", self.size(ty), self.program.types.align(ty))
    }

    pub fn new_block(&mut self) -> Block {
        self.b.function.add_block()
    }

    /// Jumps to `block` and goes on there.
    pub fn enter(&mut self, block: Block) {
        self.b.jump(block, &[]);
        self.b.block = block;
    }

    /// Ends the block. What follows is unreachable until a label.
    fn leave(&mut self, end: Terminator) {
        self.b.end(end);
        self.b.block = self.new_block();
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels[label.0 as usize].get_or_insert_with(|| self.b.function.add_block())
    }

    fn end_lifetimes(&mut self, kept: usize) {
        for index in (kept..self.live.len()).rev() {
            self.b.push(Op::LifetimeEnd, ir::Type::VOID, &[self.live[index]]);
        }
    }

    fn exit(&mut self, kept: usize, end: Terminator) {
        self.end_lifetimes(kept.max(self.live.len().saturating_sub(MAX_ENDS_PER_JUMP)));
        self.leave(end);
    }

    /// Runs `statements` and then `finish` in one scope.
    pub fn scope<T>(&mut self, statements: &'u [Stmt], finish: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.live.len();
        self.note_scope_start();
        statements.iter().for_each(|statement| self.statement(statement));
        let result = finish(self);
        self.end_lifetimes(kept);
        self.live.truncate(kept);
        self.note_scope_end();
        result
    }

    fn statement(&mut self, statement: &'u Stmt) {
        match statement {
            Stmt::Expr(expr) => _ = self.evaluate(*expr),
            Stmt::Declare(id, parts) => self.declare(*id, parts.as_ref()),
            Stmt::Block(statements) => self.scope(statements, |_| ()),
            Stmt::If(arms, otherwise) => self.if_chain(arms, otherwise.as_deref()),
            Stmt::Loop(repeated) => self.repeat(repeated),
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Label(label) => {
                let block = self.label(*label);
                self.enter(block);
            }
            Stmt::Goto(label) => {
                let block = self.label(*label);
                self.leave(Terminator::Jump(block.into()));
            }
            Stmt::Break | Stmt::Continue => {
                let exits = if matches!(statement, Stmt::Break) { &self.breaks } else { &self.continues };
                let exit = *exits.last().expect("the parser refuses a jump with no loop or switch around it");
                self.exit(exit.live, Terminator::Jump(exit.to.into()));
            }
            Stmt::Return(expr) => {
                let mut value = expr.map(|expr| self.value(expr));
                if let (Some(to), Some(expr), Some(from)) = (self.result, expr, value) {
                    self.store_at(to, self.program[*expr].ty.ty.into(), from);
                    value = None;
                }
                self.exit(0, Terminator::Return(value));
            }
            Stmt::Unreachable => self.leave(Terminator::Unreachable),
        }
    }

    fn declare(&mut self, id: ObjectId, parts: Option<&'u Initializer>) {
        let object = &self.program[id];
        let address = self.variable(id);
        self.note_object(id);
        self.at(object.pos);
        if !object.bypassed {
            self.b.push(Op::LifetimeStart, ir::Type::VOID, &[address]);
            if object.address_taken {
                self.live.push(address);
            }
        }
        if let Some(parts) = parts {
            self.initialize(id, parts);
        }
    }

    fn if_chain(&mut self, arms: &'u [(ExprId, Stmt)], otherwise: Option<&'u Stmt>) {
        let end = self.new_block();
        for (index, (condition, body)) in arms.iter().enumerate() {
            let yes = self.new_block();
            let no = if index + 1 == arms.len() && otherwise.is_none() { end } else { self.new_block() };
            self.branch(*condition, yes, no);
            self.b.block = yes;
            self.statement(body);
            self.b.jump(end, &[]);
            self.b.block = no;
        }
        if let Some(body) = otherwise {
            self.statement(body);
        }
        if self.b.block != end {
            self.enter(end);
        }
    }

    fn repeat(&mut self, repeated: &'u Loop) {
        let [header, next, end] = [(); 3].map(|()| self.new_block());
        self.b.function[header].unroll = match repeated.unroll {
            None => ir::Unroll::Auto,
            Some(Unroll::Full) => ir::Unroll::Full,
            Some(Unroll::By(1)) => ir::Unroll::Never,
            Some(Unroll::By(count)) => ir::Unroll::By(count),
        };
        self.enter(header);
        if let Some(condition) = repeated.condition.filter(|_| repeated.tests_first) {
            let body = self.new_block();
            self.branch(condition, body, end);
            self.b.block = body;
        }
        self.breaks.push(Exit { to: end, live: self.live.len() });
        self.continues.push(Exit { to: next, live: self.live.len() });
        self.statement(&repeated.body);
        self.breaks.pop();
        self.continues.pop();
        self.enter(next);
        if let Some(step) = repeated.step {
            self.evaluate(step);
        }
        match repeated.condition.filter(|_| !repeated.tests_first) {
            Some(condition) => self.branch(condition, header, end),
            None => self.b.jump(header, &[]),
        }
        self.b.block = end;
    }

    fn switch(&mut self, switch: &'u Switch) {
        let value = self.value(switch.value);
        let end = self.new_block();
        let mut single = Vec::with_capacity(switch.cases.len());
        for case in &switch.cases {
            let target = self.label(case.label);
            if case.low == case.high {
                single.push((case.low as u64, target));
                continue;
            }
            let distance = self.b.binary_const(ir::Binary::Sub, value, case.low as u64);
            let inside = self.b.compare_const(ir::Compare::ULe, distance, (case.high - case.low) as u64);
            let next = self.new_block();
            self.b.branch(inside, target, next);
            self.b.block = next;
        }
        let default = switch.default.map_or(end, |label| self.label(label));
        self.b.switch(value, &single, default);
        self.b.block = self.new_block();
        self.breaks.push(Exit { to: end, live: self.live.len() });
        self.statement(&switch.body);
        self.breaks.pop();
        self.enter(end);
    }
}

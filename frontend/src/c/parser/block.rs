//! Block literals, what they capture, and the variables that hold them.

use rustc_hash::FxHashMap;

use super::Parser;
use super::declarator::{Declarator, Params};
use super::jump::FunctionState;
use super::scope::Binding;
use super::specifier::Specifiers;
use crate::Space;
use crate::c::ast::{Body, Data, ExprId, ExprKind, ObjectId, Stmt, Storage};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Punct, Symbol};
use crate::c::types::{Qualified, RecordId, Type};

pub struct OpenBlock {
    record: RecordId,
    /// Its first parameter. Any automatic object that is older belongs to a function around it.
    captures: ObjectId,
    /// Each captured variable's offset in `record`.
    offsets: FxHashMap<ObjectId, u64>,
}

impl Parser<'_> {
    pub(super) fn require_blocks(&mut self) -> Result<()> {
        if self.check.dialect.device_enqueue {
            return Ok(());
        }
        self.check.error(self.pos(), "blocks need OpenCL C 2.0 or later, and a device with device-side enqueue")
    }

    /// The lvalue for a variable that the source names: itself, or the innermost block's copy.
    pub(super) fn variable_use(&mut self, id: ObjectId, pos: Pos) -> Result<ExprId> {
        let (name, ty, storage) =
            (self.check.program[id].name, self.check.program[id].ty.ty, self.check.program[id].storage);
        let Some(block) =
            self.blocks.last_mut().filter(|block| storage == Storage::Automatic && id.0 < block.captures.0)
        else {
            return Ok(self.check.object(id, pos));
        };
        if matches!(ty, Type::Array(_)) {
            return self
                .check
                .error(pos, "a block cannot capture an array; capture a pointer, or a struct that holds it");
        }
        let offset =
            *block.offsets.entry(id).or_insert_with(|| self.check.program.types.add_field(block.record, name, ty));
        Ok(self.check.captured(block.captures, offset, ty, pos))
    }

    /// What is written between the caret and the body: the result, if it is given, and the parameters.
    fn block_head(&mut self) -> Result<(Option<Type>, std::rc::Rc<Params>)> {
        if self.peek().is(Punct::LBrace) {
            return Ok((None, Default::default()));
        }
        if self.peek().is(Punct::LParen) {
            return Ok((None, self.scoped(|this| this.parenthesized(Self::params))?.into()));
        }
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        Ok((Some(declarator.ty.ty), declarator.params.unwrap_or_default()))
    }

    pub(super) fn block_literal(&mut self) -> Result<ExprId> {
        self.require_blocks()?;
        let pos = self.advance().pos;
        let (result, params) = self.block_head()?;
        if params.is_variadic || !params.names.is_empty() {
            return self.check.error(pos, "each parameter of a block needs a type");
        }
        if let Some(result) = result.filter(|&result| result != Type::Void) {
            self.check.size_of(result, pos)?;
        }
        let outer = self.function.as_ref().map(|outer| self.check.program[outer.id].name);
        let types: Vec<Type> = params.list.iter().map(|param| param.ty.ty).collect();
        let outer = self.check.name(outer.unwrap_or_default());
        let (function, record) = self.check.begin_block(&outer, result.unwrap_or(Type::Void), &types, pos);
        let ty = Qualified::from(Type::Record(record)).in_space(Space::Private);
        let name = self.check.cx.names.intern("captures");
        let captures = self.check.add_object(name, ty, Storage::Automatic, pos);

        self.blocks.push(OpenBlock { record, captures, offsets: FxHashMap::default() });
        let mut state = FunctionState::new(function);
        state.infers_result = result.is_none();
        let outer = (self.function.replace(state), std::mem::replace(&mut self.check.reachable, true));
        let parsed = self.scoped(|this| Ok((this.bind_params(&params)?, this.block_items()?)));
        let labels = self.finish_labels();
        (self.function, self.check.reachable) = outer;
        let offsets = self.blocks.pop().map(|block| block.offsets).unwrap_or_default();

        let (params, statements) = parsed?;
        self.check.program[captures].align = self.check.program.types.record(record).align;
        self.check.program[function].body =
            Some(Box::new(Body { params: [vec![captures], params].concat(), statements, labels }));
        self.capture(ty, offsets, pos)
    }

    /// The value of a block whose literal has just been read.
    fn capture(&mut self, ty: Qualified, offsets: FxHashMap<ObjectId, u64>, pos: Pos) -> Result<ExprId> {
        if offsets.is_empty() {
            return Ok(self.check.constant_object("block", ty.ty, Data::default(), pos));
        }
        let mut captured = Vec::from_iter(offsets);
        captured.sort_by_key(|&(id, offset)| (offset, id.0));
        let read =
            |(id, offset): (ObjectId, u64)| self.variable_use(id, pos).map(|place| (offset, self.check.load(place)));
        let parts = captured.into_iter().map(read).collect::<Result<_>>()?;
        let name = self.check.cx.names.intern("block");
        let object = self.check.add_object(name, ty, Storage::Automatic, pos);
        let literal = self.check.compound_literal(object, parts, pos);
        Ok(self.check.load(literal))
    }

    /// A block variable never changes, so it takes its initialiser's own type.
    pub(super) fn block_variable(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declarator: &Declarator,
        statements: &mut Vec<Stmt>,
    ) -> Result<()> {
        let pos = declarator.pos;
        if !self.eat(Punct::Assign) {
            return self.check.error(pos, "a block variable needs an initializer");
        }
        let block = self.assignment()?;
        let given = self.check.declared_type(block);
        if given != declarator.ty.ty {
            let (wanted, given) = (self.check.show(declarator.ty.ty), self.check.show(given));
            return self
                .check
                .error(self.check.pos(block), format!("initializing {wanted} from {given} is not allowed"));
        }
        if let ExprKind::Object(id) = self.check.program[block].kind
            && self.check.program[id].storage != Storage::Automatic
        {
            return self.declare(name, Binding::Object(id), pos);
        }
        if specifiers.storage.is_some() || self.function.is_none() {
            return self.check.error(pos, "a static block cannot capture variables");
        }
        let mut ty = Qualified::from(self.check.ty(block)).in_space(Space::Private);
        ty.qualifiers.is_const = true;
        let (value, id) = (self.check.value(block)?, self.check.add_object(name, ty, Storage::Automatic, pos));
        self.declare(name, Binding::Object(id), pos)?;
        self.state().add_variable(id);
        statements.push(Stmt::Declare(id, Some(vec![(0, value)])));
        Ok(())
    }
}

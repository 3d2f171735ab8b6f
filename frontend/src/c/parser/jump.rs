//! Labels, switches, and the jumps to them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Parser;
use super::scope::Binding;
use crate::c::ast::{Case, FunctionId, Label, ObjectId, Stmt, Switch};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Symbol};
use crate::c::types::Type;

pub struct FunctionState {
    pub id: FunctionId,
    /// For each label, once it is placed, the innermost statement expression around it.
    labels: Vec<Option<Option<usize>>>,
    pub placed_labels: usize,
    named_labels: FxHashMap<Symbol, Label>,
    gotos: Vec<Goto>,
    switches: Vec<OpenSwitch>,
    pub exits: Exits,
    /// The open statement expressions, each by the index of its first token. No jump may enter one.
    pub regions: Vec<usize>,
    /// The variables in scope that no label has followed yet.
    variables: Vec<ObjectId>,
    /// The parameters that were declared as arrays.
    pub array_params: FxHashSet<ObjectId>,
    /// Whether a statement was skipped for an error.
    pub has_errors: bool,
    /// In a block that does not give its result's type, until the first `return` does.
    pub infers_result: bool,
}

/// The jumps that can be reached, so far, out of the innermost loop or switch.
#[derive(Clone, Copy, Default)]
pub struct Exits {
    pub in_loop: bool,
    pub breaks: bool,
    pub continues: bool,
}

/// The labels that `__label__` has hidden.
type Hidden = Vec<(Symbol, Option<Label>)>;

struct Goto {
    name: Symbol,
    label: Label,
    pos: Pos,
    regions: Vec<usize>,
}

struct OpenSwitch {
    ty: Type,
    cases: Vec<Case>,
    default: Option<Label>,
    regions: usize,
    /// The first object declared inside it.
    first_object: usize,
    is_reachable: bool,
    /// The value that is tested, if it is a constant.
    known: Option<i128>,
    /// Whether a case has that value.
    is_decided: bool,
    /// Whether each case names an enumerator. Such a switch is taken to cover its enumeration.
    names_enumerators: bool,
}

impl FunctionState {
    pub fn new(id: FunctionId) -> Self {
        let (labels, named_labels, gotos, switches, regions, variables, exits, array_params) = Default::default();
        Self {
            id,
            labels,
            placed_labels: 0,
            named_labels,
            gotos,
            switches,
            exits,
            regions,
            variables,
            array_params,
            has_errors: false,
            infers_result: false,
        }
    }

    pub fn add_variable(&mut self, id: ObjectId) {
        self.variables.push(id);
    }

    pub fn forget_variables_from(&mut self, first: usize) {
        while self.variables.pop_if(|id| id.0 as usize >= first).is_some() {}
    }

    pub fn restore_labels(&mut self, hidden: Hidden) {
        for (name, label) in hidden.into_iter().rev() {
            self.named_labels.remove(&name);
            self.named_labels.extend(label.map(|label| (name, label)));
        }
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    fn named_label(&mut self, name: Symbol) -> Label {
        let label = self.named_labels.get(&name).copied().unwrap_or_else(|| self.new_label());
        self.named_labels.insert(name, label);
        label
    }
}

impl Parser<'_> {
    pub(super) fn state(&mut self) -> &mut FunctionState {
        self.function.as_mut().expect("statements are parsed only inside a function")
    }

    /// Ends the function, checks its `goto`s, and gives the number of its labels.
    pub(super) fn finish_labels(&mut self) -> usize {
        let Some(state) = self.function.take() else { return 0 };
        for Goto { name, label, pos, regions } in state.gotos {
            let fault = match state.labels[label.0 as usize] {
                None => "is never defined",
                Some(Some(region)) if !regions.contains(&region) => "is inside a statement expression",
                Some(_) => continue,
            };
            self.check.cx.log.error(pos, format!("the label '{}' {fault}", self.check.name(name)));
        }
        state.labels.len()
    }

    /// Takes the declarations of GNU's `__label__` that start a block.
    pub(super) fn local_labels(&mut self) -> Result<Hidden> {
        let mut hidden = Hidden::new();
        while self.eat_keyword(Keyword::Label) {
            loop {
                let (name, label) = (self.identifier()?, self.state().new_label());
                hidden.push((name, self.state().named_labels.insert(name, label)));
                if !self.eat(Punct::Comma) {
                    break self.expect(Punct::Semicolon)?;
                }
            }
        }
        Ok(hidden)
    }

    /// `goto`, `break` or `continue`, without the semicolon.
    pub(super) fn jump(&mut self) -> Result<Stmt> {
        let (token, reachable) = (self.advance(), std::mem::take(&mut self.check.reachable));
        let state = self.state();
        match token.kind {
            Kind::Keyword(Keyword::Break) if state.exits.in_loop || !state.switches.is_empty() => {
                state.exits.breaks |= reachable;
                Ok(Stmt::Break)
            }
            Kind::Keyword(Keyword::Continue) if state.exits.in_loop => {
                state.exits.continues |= reachable;
                Ok(Stmt::Continue)
            }
            Kind::Keyword(Keyword::Break) => self.check.error(token.pos, "'break' is not inside a loop or a switch"),
            Kind::Keyword(Keyword::Continue) => self.check.error(token.pos, "'continue' is not inside a loop"),
            _ => {
                let name = self.identifier()?;
                let state = self.state();
                let label = state.named_label(name);
                state.gotos.push(Goto { name, label, pos: token.pos, regions: state.regions.clone() });
                Ok(Stmt::Goto(label))
            }
        }
    }

    /// Takes one label, if one stands here.
    pub(super) fn label(&mut self) -> Result<Option<Label>> {
        let token = self.peek();
        let (label, first_bypassed) = match token.kind {
            Kind::Identifier if self.peek_at(1).is(Punct::Colon) => {
                self.advance();
                self.check.reachable = true;
                (self.state().named_label(token.symbol), 0)
            }
            Kind::Keyword(Keyword::Case | Keyword::Default) => self.case()?,
            _ => return Ok(None),
        };
        self.expect(Punct::Colon)?;
        let state = self.function.as_mut().expect("labels are parsed only inside a function");
        state.placed_labels += 1;
        while let Some(id) = state.variables.pop_if(|id| id.0 as usize >= first_bypassed) {
            self.check.program[id].bypassed = true;
        }
        if state.labels[label.0 as usize].replace(state.regions.last().copied()).is_some() {
            return self
                .check
                .error(token.pos, format!("redefinition of the label '{}'", self.check.name(token.symbol)));
        }
        Ok(Some(label))
    }

    /// Parses `case` and its value, or `default`. Also gives the first object declared in the switch.
    fn case(&mut self) -> Result<(Label, usize)> {
        let token = self.advance();
        let state = self.state();
        let label = state.new_label();
        let Some(ty) = state.switches.last().filter(|open| open.regions == state.regions.len()).map(|open| open.ty)
        else {
            return self.check.error(token.pos, format!("'{}' is not inside a switch", self.check.name(token.symbol)));
        };
        let first = self.peek();
        let is_enumerator =
            first.kind == Kind::Identifier && matches!(self.lookup(first.symbol), Some(Binding::Enumerator(..)));
        let mut range = None;
        if token.kind == Kind::Keyword(Keyword::Case) {
            let low = self.case_value(ty)?;
            range = Some((low, if self.eat(Punct::Ellipsis) { self.case_value(ty)? } else { low }));
        }
        let open = self.function.as_mut().and_then(|state| state.switches.last_mut());
        let open = open.expect("it was there before the value");
        let is_chosen = match (open.known, range) {
            (None, _) => true,
            (Some(value), Some((low, high))) => (low..=high).contains(&value),
            (Some(_), None) => !open.is_decided,
        };
        self.check.reachable |= open.is_reachable && is_chosen;
        open.is_decided |= is_chosen && open.known.is_some();
        open.names_enumerators &= is_enumerator;
        match range {
            Some((low, high)) => open.cases.push(Case { low, high, label, pos: token.pos }),
            None if open.default.is_none() => open.default = Some(label),
            None => return self.check.error(token.pos, "a switch cannot have two 'default' labels"),
        }
        Ok((label, open.first_object))
    }

    fn case_value(&mut self, ty: Type) -> Result<i128> {
        let pos = self.pos();
        let value = self.constant_expression()?;
        let converted = self.check.constant(value as u64, ty, pos);
        self.check.integer(converted)
    }

    pub(super) fn switch(&mut self) -> Result<Stmt> {
        let pos = self.advance().pos;
        let value = self.parenthesized(Self::full_expression)?;
        let value = self.check.promote(value);
        let ty = self.check.ty(value);
        if !ty.is_integer() {
            return self.check.error(pos, format!("a switch needs an integer, not {}", self.check.show(ty)));
        }
        let (regions, first_object) = (self.state().regions.len(), self.check.program.objects.len());
        let (is_reachable, known) = (std::mem::take(&mut self.check.reachable), self.check.as_integer(value));
        let (cases, default, is_decided) = Default::default();
        let state = self.state();
        state.switches.push(OpenSwitch {
            ty,
            cases,
            default,
            regions,
            first_object,
            is_reachable,
            known,
            is_decided,
            names_enumerators: true,
        });
        let outer_breaks = std::mem::take(&mut state.exits.breaks);
        let body = self.statement();
        let breaks = std::mem::replace(&mut self.state().exits.breaks, outer_breaks);
        let OpenSwitch { mut cases, default, is_decided, names_enumerators, .. } =
            self.state().switches.pop().expect("it was pushed above");
        let is_covered = default.is_some() || is_decided || (names_enumerators && !cases.is_empty());
        self.check.reachable |= breaks || (is_reachable && !is_covered);
        cases.retain(|case| case.low <= case.high);
        cases.sort_by_key(|case| case.low);
        for pair in cases.windows(2).filter(|pair| pair[0].high >= pair[1].low) {
            self.check.cx.log.error(pair[0].pos.max(pair[1].pos), format!("duplicate case value {}", pair[1].low));
        }
        Ok(Stmt::Switch(Box::new(Switch { value, cases, default, body: body? })))
    }
}

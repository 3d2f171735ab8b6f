//! Calls, and the choice among overloads.

use std::rc::Rc;

use lanecl_ir::Linkage;
use smallvec::SmallVec;

use super::Checker;
use super::convert::{drops_qualifiers, encloses};
use crate::c::ast::{ExprId, ExprKind, Function, FunctionId};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::Symbol;
use crate::c::types::Type;
use crate::c::warning::Warning;
use crate::{Scalar, Space, Widths};

/// How well an argument fits a parameter, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    /// A pointer gains `const` or `volatile`.
    Qualification,
    Promotion,
    Conversion,
    /// A scalar becomes a vector, after one of the three conversions that scalars have.
    Widening,
    PromotedWidening,
    ConvertedWidening,
    /// A pointer converts with a warning. These two count only if no overload fits without them.
    LostQualifier,
    OtherPointee,
}

struct Candidate {
    function: FunctionId,
    /// More than 1 if a function of scalars is to be called on each lane.
    lanes: u8,
    ranks: SmallVec<[Rank; 8]>,
}

impl Candidate {
    fn worst(&self) -> Rank {
        self.ranks.iter().copied().max().unwrap_or(Rank::Exact)
    }

    /// Whether it is as good as `other` for each argument.
    fn matches_or_beats(&self, other: &Self) -> bool {
        self.ranks.iter().zip(&other.ranks).all(|(own, other)| own <= other)
    }
}

fn scalar_rank(from: Scalar, to: Scalar) -> Rank {
    match (from, to) {
        _ if from == to => Rank::Exact,
        (Scalar::Half, Scalar::Float) | (Scalar::Float, Scalar::Double) => Rank::Promotion,
        _ if from < Scalar::Int && to == Scalar::Int => Rank::Promotion,
        _ => Rank::Conversion,
    }
}

impl Checker<'_> {
    /// The library's overloads of `name` whose types the device has.
    pub fn library_functions(&mut self, name: Symbol) -> Rc<[FunctionId]> {
        if let Some(known) = self.builtins.get(&name) {
            return known.clone();
        }
        let first = self.program.functions.len() as u32;
        for signature in self.library.overloads(self.cx.names.text(name)) {
            let types = &mut self.program.types;
            let params: Vec<Type> = signature.params.iter().map(|&param| types.of_param(param)).collect();
            let result = types.of_param(signature.result);
            if params.iter().chain([&result]).all(|&ty| self.device_has(ty)) {
                self.program.functions.push(Function {
                    overloadable: true,
                    widths: signature.widths,
                    symbol: Some(signature.symbol),
                    ..Function::new(name, params, result, Linkage::Import, Pos::default())
                });
            }
        }
        let ids: Rc<[FunctionId]> = (first..self.program.functions.len() as u32).map(FunctionId).collect();
        self.builtins.insert(name, ids.clone());
        ids
    }

    pub fn device_has(&self, ty: Type) -> bool {
        match ty.element() {
            Some(Scalar::Half) => self.dialect.fp16_library,
            Some(Scalar::Double) => self.dialect.fp64,
            _ => self.dialect.device_enqueue || !matches!(ty, Type::Queue | Type::DeviceEvent),
        }
    }

    /// Calls the function `name`, of which the program has `declared` these overloads. The arguments are values.
    pub fn call(&mut self, name: Symbol, declared: &[FunctionId], args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        if let [only] = *declared
            && !self.program[only].overloadable
            && self.program[only].widths == Widths::Declared
        {
            let expected = self.program[only].params.len();
            if args.len() != expected {
                return Err(self.wrong_count(&self.name(name), expected, args.len(), pos));
            }
            return self.call_chosen(only, 1, args, pos);
        }
        let library = self.library_functions(name);
        if declared.is_empty() && library.is_empty() {
            return self.call_unknown(name, args, pos);
        }
        // A compiler that has the type without its functions finds `float` no better a fit than `double`.
        let has_half = args.iter().any(|&arg| self.ty(arg).element() == Some(Scalar::Half));
        if declared.is_empty() && has_half && !self.dialect.fp16_library && self.dialect.rules.is_old_clang {
            return self.error(pos, format!("the device has no '{}' for 'half'", self.name(name)));
        }
        let mut viable: Vec<Candidate> =
            declared.iter().chain(&*library).filter_map(|&function| self.candidate(function, &args)).collect();
        let tolerated = viable.iter().map(Candidate::worst).min().map(|best| best.max(Rank::ConvertedWidening));
        viable.retain(|candidate| Some(candidate.worst()) <= tolerated);
        // Of two that fit equally, one written for vectors goes before a widened one, and the program's before ours.
        let preference =
            |candidate: &Candidate| (candidate.lanes > 1, self.program[candidate.function].symbol.is_some());
        let beats = |a: &Candidate, b: &Candidate| {
            a.matches_or_beats(b) && (a.ranks != b.ranks || preference(a) < preference(b) || std::ptr::eq(a, b))
        };
        let best = viable.iter().reduce(|best, next| if beats(next, best) { next } else { best });
        if let Some(best) = best.filter(|best| viable.iter().all(|other| beats(best, other))) {
            return self.call_chosen(best.function, best.lanes, args, pos);
        }
        let given: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        let call = self.show_call(name, &given, 1);
        if viable.is_empty() {
            return self.error(pos, format!("no matching function for call to '{call}'"));
        }
        let rivals = viable.iter().filter(|a| !viable.iter().any(|b| b.ranks != a.ranks && b.matches_or_beats(a)));
        let rivals: Vec<_> = rivals.map(|c| self.show_call(name, &self.program[c.function].params, c.lanes)).collect();
        self.error(pos, format!("call to '{call}' is ambiguous: it could be {}", rivals.join(" or ")))
    }

    fn show_call(&self, name: Symbol, types: &[Type], lanes: u8) -> String {
        let show = |&ty: &Type| self.program.types.display(widen(ty, lanes), &self.cx.names);
        format!("{}({})", self.name(name), types.iter().map(show).collect::<Vec<_>>().join(", "))
    }

    fn candidate(&self, id: FunctionId, args: &[ExprId]) -> Option<Candidate> {
        let function = &self.program[id];
        if function.params.len() != args.len() {
            return None;
        }
        let widest = args.iter().map(|&arg| self.ty(arg).lanes()).max().unwrap_or(1);
        let lanes = match function.widths {
            Widths::Declared => 1,
            Widths::Vectors if widest == 1 => return None,
            Widths::All | Widths::Vectors => widest,
            Widths::Only(lanes) => lanes,
        };
        let ranks = args.iter().zip(&function.params).map(|(&arg, &param)| self.rank(arg, widen(param, lanes)));
        Some(Candidate { function: id, lanes, ranks: ranks.collect::<Option<_>>()? })
    }

    fn rank(&self, arg: ExprId, to: Type) -> Option<Rank> {
        let from = self.ty(arg);
        Some(match (from, to) {
            _ if from == to => Rank::Exact,
            (Type::Number(from, 1), Type::Number(to, 1)) => scalar_rank(from, to),
            (Type::Number(from, 1), Type::Number(to, _)) => match scalar_rank(from, to) {
                Rank::Exact => Rank::Widening,
                Rank::Promotion => Rank::PromotedWidening,
                _ => Rank::ConvertedWidening,
            },
            (_, Type::Pointer(_) | Type::Event | Type::Queue) if self.is_null(arg) => Rank::Conversion,
            (Type::Pointer(_), Type::BOOL) => Rank::Conversion,
            (_, Type::Sampler) if from.is_integer() => Rank::Conversion,
            (Type::Pipe(_, from), Type::Pipe(_, to)) if from == to => Rank::Qualification,
            (Type::Pointer(from), Type::Pointer(to)) => {
                let (from, to) = (self.program.types.target(from), self.program.types.target(to));
                if !encloses(to.space(), from.space()) {
                    let in_library = self.dialect.is_library && to.space() == Space::Generic && from.ty == to.ty;
                    in_library.then_some(Rank::Conversion)?
                } else if !self.compatible(from.ty, to.ty) && from.ty != Type::Void && to.ty != Type::Void {
                    Rank::OtherPointee
                } else if drops_qualifiers(from, to) {
                    Rank::LostQualifier
                } else if !self.compatible(from.ty, to.ty) {
                    Rank::Conversion
                } else if from.space() != to.space() {
                    Rank::Promotion
                } else {
                    Rank::Qualification
                }
            }
            _ => return None,
        })
    }

    fn call_chosen(&mut self, id: FunctionId, lanes: u8, mut args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        if self.dialect.rules.is_strict {
            self.check_legacy_atomic(id, &args, pos);
        }
        for (index, arg) in args.iter_mut().enumerate() {
            let param = self.program[id].params[index];
            // By way of the scalar, so that `true` is 1 as it would be for an overload that takes a scalar here.
            if lanes > 1 && self.ty(*arg).is_arithmetic() {
                *arg = self.convert(*arg, param);
            }
            *arg = self.coerce(*arg, widen(param, lanes), "initializing a parameter of type")?;
        }
        let Function { name, result, never_returns, is_deprecated, .. } = self.program[id];
        if is_deprecated {
            self.cx.log.warning(Warning::Deprecated, pos, format!("'{}' is deprecated", self.name(name)));
        }
        self.reachable &= !never_returns;
        if result != Type::Void {
            self.size_of(result, pos)?;
        }
        Ok(self.add(ExprKind::Call(id, args), widen(result, lanes), pos))
    }
}

fn widen(ty: Type, lanes: u8) -> Type {
    if lanes > 1 { ty.with_lanes(lanes) } else { ty }
}

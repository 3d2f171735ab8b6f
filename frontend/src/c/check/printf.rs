//! Calls of `printf`, and whether a format that is known suits their arguments.

use super::Checker;
use crate::c::ast::{ExprId, ExprKind};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::types::Type;
use crate::c::warning::Warning;
use crate::{Scalar, Space};

/// `%[flags][width][.precision][vector][length]letter`.
struct Conversion {
    /// How many of the width and the precision are arguments.
    stars: usize,
    lanes: u8,
    /// The size that the length modifier names.
    bytes: Option<u32>,
    letter: char,
}

fn eat(format: &mut &str, prefix: &str) -> bool {
    format.strip_prefix(prefix).map(|rest| *format = rest).is_some()
}

fn digits<'a>(format: &mut &'a str) -> &'a str {
    let (digits, rest) = format.split_at(format.bytes().take_while(u8::is_ascii_digit).count());
    *format = rest;
    digits
}

impl Conversion {
    /// Takes what follows a `%`, and gives none if that is not valid.
    fn parse(format: &mut &str) -> Option<Self> {
        *format = format.trim_start_matches(['-', '+', ' ', '#', '0']);
        let field = |format: &mut &str| {
            digits(format);
            usize::from(eat(format, "*"))
        };
        let stars = field(format) + if eat(format, ".") { field(format) } else { 0 };
        let lanes = match eat(format, "v") {
            true => digits(format).parse().ok().filter(|lanes| matches!(lanes, 2..=4 | 8 | 16))?,
            false => 1,
        };
        let lengths = [("hh", 1), ("hl", 4), ("h", 2), ("ll", 8), ("l", 8), ("z", 8), ("t", 8)];
        let bytes = lengths.into_iter().find(|(name, _)| eat(format, name)).map(|(_, bytes)| bytes);
        let letter = format.chars().next()?;
        *format = &format[letter.len_utf8()..];
        "diuoxXcspfFeEgGaA".contains(letter).then_some(Self { stars, lanes, bytes, letter })
    }

    /// Whether it prints a number of this type, after the promotions. The sign does not matter.
    fn suits(&self, scalar: Scalar, lanes: u8) -> bool {
        let is_float = "fFeEgGaA".contains(self.letter);
        let has_size = match lanes {
            1 => is_float || scalar.bytes() == self.bytes.unwrap_or(4).max(4),
            _ => self.bytes.unwrap_or(if is_float { 8 } else { 4 }) == scalar.bytes(),
        };
        !"sp".contains(self.letter) && lanes == self.lanes && is_float == scalar.is_float() && has_size
    }
}

impl Checker<'_> {
    pub(super) fn printf(&mut self, mut args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let format = args.first().and_then(|&format| self.program.types.pointee(self.ty(format)));
        if format.is_none_or(|format| format.space() != Space::Constant) {
            return self.error(pos, "the format of 'printf' must be a string in the constant address space");
        }
        self.forbid(self.constant_string(args[0]).is_none(), pos, "the format of 'printf' must be a string literal");
        for arg in &mut args {
            *arg = match self.ty(*arg) {
                Type::Number(scalar, 1) if scalar.is_float() => self.convert(*arg, Type::DOUBLE),
                Type::Number(..) | Type::Pointer(_) => self.promote(*arg),
                ty => return self.error(self.pos(*arg), format!("'printf' cannot print {}", self.show(ty))),
            };
        }
        self.lint_format(&args, pos);
        Ok(self.add(ExprKind::Printf(args), Type::INT, pos))
    }

    fn lint_format(&mut self, args: &[ExprId], pos: Pos) {
        let Some(format) = self.constant_string(args[0]).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        else {
            return;
        };
        let (mut rest, mut args) = (&*format, args[1..].iter());
        while let Some(at) = rest.find('%') {
            let start = &rest[at..];
            rest = &start[1..];
            if eat(&mut rest, "%") {
                continue;
            }
            let conversion = Conversion::parse(&mut rest);
            let text = start[..start.len() - rest.len()].escape_debug();
            let Some(conversion) = conversion else {
                return self.cx.log.warning(
                    Warning::FormatInvalidSpecifier,
                    pos,
                    format!("'{text}' is no valid conversion"),
                );
            };
            for index in 0..=conversion.stars {
                let Some(&arg) = args.next() else {
                    return self.cx.log.warning(
                        Warning::FormatMissingArguments,
                        pos,
                        format!("no argument is left for '{text}'"),
                    );
                };
                let suits = match self.ty(arg) {
                    ty if index < conversion.stars => matches!(ty, Type::INT | Type::UINT),
                    Type::Number(scalar, lanes) => conversion.suits(scalar, lanes),
                    ty => conversion.letter == 'p' || (conversion.letter == 's' && self.is_string(ty)),
                };
                if !suits {
                    let message = format!("'{text}' does not suit an argument of type {}", self.show(self.ty(arg)));
                    self.cx.log.warning(Warning::Format, self.pos(arg), message);
                }
            }
        }
        if let Some(&extra) = args.next() {
            self.cx.log.warning(
                Warning::FormatExtraArguments,
                self.pos(extra),
                "the format does not use this argument",
            );
        }
    }

    fn is_string(&self, pointer: Type) -> bool {
        let pointee = self.program.types.pointee(pointer).map(|pointee| pointee.ty);
        matches!(pointee, Some(Type::Number(Scalar::Char | Scalar::UChar, 1) | Type::Void))
    }
}

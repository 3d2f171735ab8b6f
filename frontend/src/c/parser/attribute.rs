//! `__attribute__((...))` and `[[...]]`.

use lanecl_ir::Inline;

use super::Parser;
use crate::c::ast::Unroll;
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct};
use crate::c::types::Type;
use crate::c::warning::Warning;
use crate::{Scalar, Space, Widths};

const MAX_ALIGN: i128 = 1 << 16;
/// What `aligned` without a number means: the alignment of the largest type.
const GREATEST_ALIGN: u32 = 128;

/// Attributes that need no action.
const IGNORED: &str = "access align_value alloc_align alloc_size annotate artificial assume assume_aligned cdecl cold \
    const constructor convergent endian fallthrough flatten format gnu_inline hot internal_linkage leaf malloc may_alias \
    maybe_unused minsize no_builtin no_sanitize noalias nodebug nodiscard noduplicate noescape nomerge nonnull nosvm \
    nothrow optnone pure retain returns_nonnull section target uninitialized unused used visibility warn_unused_result";
const UNDERSTOOD: &str = "aligned always_inline deprecated ext_vector_type intel_reqd_sub_group_size \
    intel_vec_len_hint mode noinline \
    noreturn opencl_constant opencl_generic opencl_global opencl_local opencl_private opencl_unroll_hint overloadable \
    packed reqd_work_group_size vec_type_hint vector_size weak work_group_size_hint";
/// Those that need no `gnu::` or `clang::` between brackets.
const STANDARD: [&str; 5] = ["deprecated", "fallthrough", "maybe_unused", "nodiscard", "noreturn"];

/// The answer of `__has_attribute`.
pub fn has_attribute(name: &str) -> bool {
    IGNORED.split(' ').chain(UNDERSTOOD.split(' ')).any(|known| known == plain_name(name))
}

/// The answer of `__has_c_attribute`.
pub fn has_bracketed_attribute(name: &str) -> bool {
    match name.split_once("::") {
        Some((vendor, name)) => matches!(plain_name(vendor), "gnu" | "clang" | "_Clang") && has_attribute(name),
        None => STANDARD.contains(&plain_name(name)),
    }
}

fn plain_name(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub align: Option<u32>,
    pub packed: bool,
    pub overloadable: bool,
    pub weak: bool,
    pub never_returns: bool,
    pub is_deprecated: bool,
    /// It acts as the qualifier would.
    pub space: Option<Space>,
    /// The signed integer of the size that `mode` names.
    pub mode: Option<Scalar>,
    pub widths: Option<Widths>,
    pub inline: Option<Inline>,
    pub unroll: Option<Unroll>,
    pub vector: Option<VectorSize>,
    pub group_size: Option<[u64; 3]>,
    pub sub_group_size: Option<u32>,
    /// The attributes of a kernel, as `CL_KERNEL_ATTRIBUTES` lists them.
    pub kernel_text: Vec<String>,
}

impl Attributes {
    /// Lists an attribute of a kernel, in place of any other of its name.
    pub fn list(&mut self, text: String) {
        self.kernel_text.retain(|listed| listed.split('(').next() != text.split('(').next());
        self.kernel_text.push(text);
    }
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Lanes(u64),
    Bytes(u64),
}

impl Parser<'_> {
    /// Adds any attributes that stand here to `all`.
    pub(super) fn attributes(&mut self, all: &mut Attributes) -> Result<()> {
        while self.at_attribute(0) {
            let is_bracketed = !self.eat_keyword(Keyword::Attribute);
            let [open, close] =
                if is_bracketed { [Punct::LBracket, Punct::RBracket] } else { [Punct::LParen, Punct::RParen] };
            self.expect(open).and_then(|()| self.expect(open))?;
            loop {
                if matches!(self.peek().kind, Kind::Identifier | Kind::Keyword(_)) {
                    if is_bracketed { self.bracketed_attribute(all)? } else { self.attribute(all)? }
                }
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.expect(close).and_then(|()| self.expect(close))?;
        }
        Ok(())
    }

    /// Whether attributes start at the token `ahead` of this one.
    pub(super) fn at_attribute(&self, ahead: usize) -> bool {
        match self.peek_at(ahead).kind {
            Kind::Punct(Punct::LBracket) => self.peek_at(ahead + 1).is(Punct::LBracket),
            kind => kind == Kind::Keyword(Keyword::Attribute),
        }
    }

    fn bracketed_attribute(&mut self, all: &mut Attributes) -> Result<()> {
        let (pos, mut name) = (self.pos(), self.check.name(self.peek().symbol).to_string());
        self.check.needs_new_clang(pos, "attributes in double brackets");
        if self.peek_at(1).is(Punct::Colon) && self.peek_at(2).is(Punct::Colon) {
            self.at += 3;
            name = format!("{name}::{}", self.check.name(self.peek().symbol));
        }
        if has_bracketed_attribute(&name) {
            return self.attribute(all);
        }
        self.advance();
        self.skip_attribute(&name, false, pos);
        Ok(())
    }

    /// Passes over any arguments.
    fn skip_attribute(&mut self, name: &str, is_known: bool, pos: Pos) {
        if !is_known {
            self.check.cx.log.warning(Warning::UnknownAttribute, pos, format!("unknown attribute '{name}' ignored"));
        }
        if self.peek().is(Punct::LParen) {
            self.skip_group();
        }
    }

    fn mode(&mut self) -> Result<Scalar> {
        let (pos, name) = (self.pos(), self.identifier()?);
        match plain_name(&self.check.name(name)) {
            "QI" | "byte" => Ok(Scalar::Char),
            "HI" => Ok(Scalar::Short),
            "SI" => Ok(Scalar::Int),
            "DI" | "word" | "pointer" => Ok(Scalar::Long),
            name => self.check.error(pos, format!("the mode '{name}' is not supported")),
        }
    }

    fn attribute(&mut self, all: &mut Attributes) -> Result<()> {
        let token = self.advance();
        let has_arguments = self.peek().is(Punct::LParen);
        let text = self.check.name(token.symbol);
        match plain_name(&text) {
            "aligned" if has_arguments => all.align = all.align.max(Some(self.parenthesized(Self::alignment)?)),
            "aligned" => all.align = all.align.max(Some(GREATEST_ALIGN)),
            "packed" => all.packed = true,
            "overloadable" => all.overloadable = true,
            "weak" => all.weak = true,
            "noreturn" => all.never_returns = true,
            name @ "deprecated" => {
                all.is_deprecated = true;
                self.skip_attribute(name, true, token.pos);
            }
            "mode" => all.mode = Some(self.parenthesized(Self::mode)?),
            name @ ("opencl_global" | "opencl_local" | "opencl_constant" | "opencl_private" | "opencl_generic") => {
                all.space = Space::from_name(name.trim_start_matches("opencl_"));
            }
            "always_inline" => all.inline = Some(Inline::Always),
            "noinline" => all.inline = Some(Inline::Never),
            "lanewise" if self.check.dialect.is_library => all.widths = Some(Widths::All),
            "lanewise_vectors" if self.check.dialect.is_library => all.widths = Some(Widths::Vectors),
            "opencl_unroll_hint" if has_arguments => all.unroll = Some(Unroll::By(self.parenthesized(Self::positive)?)),
            "opencl_unroll_hint" => all.unroll = Some(Unroll::Full),
            "ext_vector_type" => all.vector = Some(VectorSize::Lanes(self.parenthesized(Self::positive)?.into())),
            "vector_size" => all.vector = Some(VectorSize::Bytes(self.parenthesized(Self::positive)?.into())),
            name @ ("reqd_work_group_size" | "work_group_size_hint") => {
                let [x, y, z] = self.parenthesized(Self::three_sizes)?;
                all.list(format!("{name}({x},{y},{z})"));
                if name == "reqd_work_group_size" {
                    all.group_size = Some([x, y, z]);
                }
            }
            name @ "intel_reqd_sub_group_size" => {
                let size = self.parenthesized(Self::positive)?;
                all.list(format!("{name}({size})"));
                all.sub_group_size = Some(size);
            }
            name @ "vec_type_hint" => {
                let ty = self.parenthesized(Self::type_name)?.ty;
                if !matches!(ty, Type::Number(..)) {
                    return self.check.error(token.pos, "'vec_type_hint' takes a scalar or vector type");
                }
                all.list(format!("{name}({})", self.check.program.types.display(ty, &self.check.cx.names)));
            }
            name @ "intel_vec_len_hint" => {
                let lanes = self.parenthesized(Self::constant_expression)?;
                all.list(format!("{name}({lanes})"));
            }
            // Ignoring these would change what the program means.
            name @ ("address_space" | "alias" | "cleanup") => {
                return self.check.error(token.pos, format!("the attribute '{name}' is not supported"));
            }
            name => self.skip_attribute(name, has_attribute(name), token.pos),
        }
        Ok(())
    }

    fn positive(&mut self) -> Result<u32> {
        let pos = self.pos();
        match u32::try_from(self.constant_expression()?) {
            Ok(value @ 1..) => Ok(value),
            _ => self.check.error(pos, "this must be a positive integer of at most 32 bits"),
        }
    }

    fn three_sizes(&mut self) -> Result<[u64; 3]> {
        let mut sizes = [self.positive()?.into(); 3];
        for size in &mut sizes[1..] {
            self.expect(Punct::Comma)?;
            *size = self.positive()?.into();
        }
        Ok(sizes)
    }

    /// The operand of `aligned` or `_Alignas`.
    pub(super) fn alignment(&mut self) -> Result<u32> {
        let pos = self.pos();
        if self.starts_type(0) {
            let ty = self.type_name()?;
            return Ok(self.check.program.types.align_of(ty));
        }
        match self.constant_expression()? {
            // C gives this no effect.
            0 => Ok(1),
            align @ 1..=MAX_ALIGN if align.count_ones() == 1 => Ok(align as u32),
            _ => self.check.error(pos, format!("an alignment must be a power of two up to {MAX_ALIGN}")),
        }
    }
}

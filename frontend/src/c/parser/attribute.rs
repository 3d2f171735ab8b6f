//! `__attribute__((...))`.

use lanecl_ir::Inline;

use super::Parser;
use crate::Widths;
use crate::c::ast::Unroll;
use crate::c::diagnostics::Result;
use crate::c::token::{Keyword, Kind, Punct};
use crate::c::types::Type;

const MAX_ALIGN: i128 = 1 << 16;
/// What `aligned` without a number means: the alignment of the largest type.
const GREATEST_ALIGN: u32 = 128;

/// Attributes that need no action.
const IGNORED: &str = "access artificial assume cold const constructor convergent deprecated endian fallthrough \
    flatten format hot leaf malloc may_alias maybe_unused noalias nodebug noduplicate noescape nonnull noreturn nosvm \
    nothrow optnone pure returns_nonnull section unused used visibility warn_unused_result";
const UNDERSTOOD: &str = "aligned always_inline ext_vector_type intel_reqd_sub_group_size noinline opencl_unroll_hint \
    overloadable packed reqd_work_group_size vec_type_hint vector_size weak work_group_size_hint";

/// The answer of `__has_attribute`.
pub fn has_attribute(name: &str) -> bool {
    IGNORED.split(' ').chain(UNDERSTOOD.split(' ')).any(|known| known == plain_name(name))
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
    pub widths: Option<Widths>,
    pub inline: Option<Inline>,
    pub unroll: Option<Unroll>,
    pub vector: Option<VectorSize>,
    pub group_size: Option<[u64; 3]>,
    pub sub_group_size: Option<u32>,
    /// The attributes of a kernel, as `CL_KERNEL_ATTRIBUTES` lists them.
    pub kernel_text: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Lanes(u64),
    Bytes(u64),
}

impl Parser<'_> {
    /// Adds any attributes that stand here to `all`.
    pub(super) fn attributes(&mut self, all: &mut Attributes) -> Result<()> {
        while self.eat_keyword(Keyword::Attribute) {
            self.expect(Punct::LParen)?;
            self.parenthesized(|this| {
                loop {
                    if matches!(this.peek().kind, Kind::Identifier | Kind::Keyword(_)) {
                        this.attribute(all)?;
                    }
                    if !this.eat(Punct::Comma) {
                        return Ok(());
                    }
                }
            })?;
            self.expect(Punct::RParen)?;
        }
        Ok(())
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
                all.kernel_text.push(format!("{name}({x},{y},{z})"));
                if name == "reqd_work_group_size" {
                    all.group_size = Some([x, y, z]);
                }
            }
            name @ "intel_reqd_sub_group_size" => {
                let size = self.parenthesized(Self::positive)?;
                all.kernel_text.push(format!("{name}({size})"));
                all.sub_group_size = Some(size);
            }
            name @ "vec_type_hint" => {
                let ty = self.parenthesized(Self::type_name)?.ty;
                if !matches!(ty, Type::Number(..)) {
                    return self.check.error(token.pos, "'vec_type_hint' takes a scalar or vector type");
                }
                all.kernel_text.push(format!("{name}({})", self.check.program.types.display(ty, &self.check.cx.names)));
            }
            // Ignoring these would change what the program means.
            name @ ("address_space" | "alias" | "cleanup" | "mode") => {
                return self.check.error(token.pos, format!("the attribute '{name}' is not supported"));
            }
            name => {
                if !has_attribute(name) {
                    self.check.cx.log.warning(token.pos, format!("unknown attribute '{name}' ignored"));
                }
                if has_arguments {
                    self.skip_group();
                }
            }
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
            align @ 1..=MAX_ALIGN if align.count_ones() == 1 => Ok(align as u32),
            _ => self.check.error(pos, format!("an alignment must be a power of two up to {MAX_ALIGN}")),
        }
    }
}

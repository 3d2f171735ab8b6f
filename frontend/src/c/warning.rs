//! The kinds of warning, and which of them are ignored or count as errors.

use crate::Options;

macro_rules! warnings {
    ($($name:ident = $flags:literal,)*) => {
        /// Each has clang's flag, and then those of the groups that it is in.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning { $($name,)* }

        const FLAGS: &[&str] = &[$($flags,)*];
    };
}

warnings! {
    ArrayBounds = "array-bounds",
    ConstantConversion = "constant-conversion conversion",
    Deprecated = "deprecated-declarations deprecated",
    Directive = "#warnings cpp",
    DiscardedQualifiers = "incompatible-pointer-types-discards-qualifiers incompatible-pointer-types",
    DistinctPointers = "compare-distinct-pointer-types pointer-type-mismatch",
    DivisionByZero = "division-by-zero div-by-zero",
    EmptyBody = "empty-body",
    ExcessInitializers = "excess-initializers",
    ExtraTokens = "extra-tokens endif-labels",
    Format = "format all most",
    FormatExtraArguments = "format-extra-args format all most",
    FormatInvalidSpecifier = "format-invalid-specifier format all most",
    FormatMissingArguments = "format-insufficient-args format all most",
    IgnoredPragma = "ignored-pragmas unknown-pragmas pragmas",
    IncompatiblePointers = "incompatible-pointer-types pointer-sign",
    InitializerOverrides = "initializer-overrides override-init",
    IntegerOverflow = "integer-overflow",
    IntegerPointer = "int-conversion pointer-integer-compare conditional-type-mismatch conversion",
    LiteralConversion = "literal-conversion conversion",
    LiteralRange = "literal-range",
    MacroRedefined = "macro-redefined builtin-macro-redefined",
    Message = "#pragma-messages",
    Multichar = "multichar all most",
    OldStyle = "deprecated-non-prototype",
    OutOfRangeComparison = "tautological-constant-out-of-range-compare tautological-compare",
    Parentheses = "parentheses all",
    PointerToSmallerInteger = "pointer-to-int-cast void-pointer-to-int-cast",
    Portability = "portability",
    ReturnStackAddress = "return-stack-address return-local-addr",
    ReturnType = "return-type all most",
    ShiftParentheses = "shift-op-parentheses parentheses all",
    SizeofArrayArgument = "sizeof-array-argument all most",
    UnknownAttribute = "unknown-attributes attributes",
    UnusedComparison = "unused-comparison unused-value unused all most",
    UnusedValue = "unused-value unused all most",
}

impl Warning {
    /// What follows `-W`.
    pub fn flag(self) -> &'static str {
        FLAGS[self as usize].split(' ').next().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Ignored,
    Warning,
    Error,
}

/// The level of each kind of warning.
#[derive(Clone, Copy, Debug)]
pub struct Levels([Level; FLAGS.len()]);

impl Levels {
    pub const IGNORED: Self = Self([Level::Ignored; FLAGS.len()]);

    pub fn new(options: &Options) -> Self {
        let usual = if options.warnings_are_errors { Level::Error } else { Level::Warning };
        let mut levels = Self([usual; FLAGS.len()]);
        levels.0[Warning::Message as usize] = Level::Warning;
        for flag in &options.warning_flags {
            let meanings = [("no-error=", Level::Warning), ("error=", Level::Error), ("no-", Level::Ignored)];
            if let Some((name, level)) = meanings.iter().find_map(|&(start, to)| Some((flag.strip_prefix(start)?, to)))
            {
                levels.set(name, level);
            }
        }
        levels
    }

    pub fn of(&self, warning: Warning) -> Level {
        self.0[warning as usize]
    }

    /// Sets all that `-Wname` covers. Most of clang's names cover nothing here.
    pub fn set(&mut self, name: &str, to: Level) {
        for (level, flags) in self.0.iter_mut().zip(FLAGS) {
            if name == "everything" || flags.split(' ').any(|flag| flag == name) {
                *level = to;
            }
        }
    }
}

/// The answer of `__has_warning`.
pub fn has_warning(name: &str) -> bool {
    FLAGS.iter().any(|flags| flags.split(' ').any(|flag| flag == name))
}

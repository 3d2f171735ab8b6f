//! Tokens, and the table that interns their text.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::source::Pos;

/// The interned text of an identifier or a literal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Names {
    symbols: FxHashMap<Rc<str>, Symbol>,
    entries: Vec<(Rc<str>, Option<Keyword>)>,
}

impl Names {
    pub fn new() -> Self {
        let mut names = Self {
            symbols: FxHashMap::with_capacity_and_hasher(100, Default::default()),
            entries: Vec::with_capacity(100),
        };
        // The default symbol is the empty text.
        names.intern("");
        names
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.symbols.get(text) {
            return symbol;
        }
        let symbol = Symbol(self.entries.len() as u32);
        let shared: Rc<str> = text.into();
        self.entries.push((shared.clone(), Keyword::from_name(text)));
        self.symbols.insert(shared, symbol);
        symbol
    }

    /// Whether the source has this word so far.
    pub fn contains(&self, text: &str) -> bool {
        self.symbols.contains_key(text)
    }

    /// All the words and literals that have been read.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(text, _)| &**text)
    }

    pub fn text(&self, symbol: Symbol) -> &Rc<str> {
        &self.entries[symbol.index()].0
    }

    pub fn keyword(&self, symbol: Symbol) -> Option<Keyword> {
        self.entries[symbol.index()].1
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn spelling(&self, token: Token) -> &str {
        match token.kind {
            Kind::Punct(punct) => punct.spelling(),
            _ => self.text(token.symbol),
        }
    }

    /// The tokens as text, with one space where they had any.
    pub fn join(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for &token in tokens {
            if token.after_space && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.spelling(token));
        }
        text
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub after_space: bool,
    /// Marks a macro's name met during that macro's own expansion, which is never replaced.
    /// After preprocessing, it marks every token that came out of a macro.
    pub inert: bool,
    pub symbol: Symbol,
    pub pos: Pos,
}

impl Token {
    pub fn new(kind: Kind, symbol: Symbol, pos: Pos) -> Self {
        Self { kind, after_space: false, inert: false, symbol, pos }
    }

    pub fn end(pos: Pos) -> Self {
        Self::new(Kind::End, Symbol::default(), pos)
    }

    /// For a token that the preprocessor has given.
    pub fn is_from_macro(self) -> bool {
        self.inert
    }

    pub fn is(self, punct: Punct) -> bool {
        self.kind == Kind::Punct(punct)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Identifier,
    /// To the preprocessor a keyword is an identifier.
    Keyword(Keyword),
    Number,
    Character,
    String,
    Punct(Punct),
    /// A stray character or an unclosed quotation, which is an error only if it reaches the parser.
    Other,
    /// The end of the input, of a directive or of a macro's argument.
    End,
}

macro_rules! puncts {
    ($($name:ident = $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($name,)* }

        impl Punct {
            pub fn spelling(self) -> &'static str {
                match self { $(Self::$name => $text,)* }
            }
        }
    };
}

puncts! {
    LParen = "(", RParen = ")", LBracket = "[", RBracket = "]", LBrace = "{", RBrace = "}", Comma = ",",
    Semicolon = ";", Colon = ":", Question = "?", Dot = ".", Arrow = "->", Ellipsis = "...", Hash = "#",
    HashHash = "##", Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%", Amp = "&", Pipe = "|",
    Caret = "^", Tilde = "~", Bang = "!", Shl = "<<", Shr = ">>", Lt = "<", Gt = ">", Le = "<=", Ge = ">=",
    EqEq = "==", Ne = "!=", AmpAmp = "&&", PipePipe = "||", PlusPlus = "++", MinusMinus = "--", Assign = "=",
    PlusAssign = "+=", MinusAssign = "-=", StarAssign = "*=", SlashAssign = "/=", PercentAssign = "%=",
    AmpAssign = "&=", PipeAssign = "|=", CaretAssign = "^=", ShlAssign = "<<=", ShrAssign = ">>=",
}

impl Punct {
    /// How tightly this binds as a binary operator, from 1; 0 if it is none.
    pub fn precedence(self) -> u8 {
        match self {
            Self::PipePipe => 1,
            Self::AmpAmp => 2,
            Self::Pipe => 3,
            Self::Caret => 4,
            Self::Amp => 5,
            Self::EqEq | Self::Ne => 6,
            Self::Lt | Self::Gt | Self::Le | Self::Ge => 7,
            Self::Shl | Self::Shr => 8,
            Self::Plus | Self::Minus => 9,
            Self::Star | Self::Slash | Self::Percent => 10,
            _ => 0,
        }
    }
}

macro_rules! keywords {
    ($($name:ident = $($text:literal)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($name,)* }

        impl Keyword {
            fn from_name(name: &str) -> Option<Self> {
                match name { $($($text)|+ => Some(Self::$name),)* _ => None }
            }
        }
    };
}

keywords! {
    Void = "void", Bool = "bool" | "_Bool", Char = "char", Short = "short", Int = "int", Long = "long",
    Half = "half" | "_Float16" | "__fp16", Float = "float", Double = "double", Signed = "signed" | "__signed" | "__signed__",
    Unsigned = "unsigned", Struct = "struct", Union = "union", Enum = "enum",
    Typeof = "typeof" | "__typeof" | "__typeof__",
    TypeofUnqual = "__typeof_unqual" | "__typeof_unqual__", AutoType = "__auto_type", Label = "__label__",
    Hint = "_Nonnull" | "_Nullable" | "_Null_unspecified" | "__cdecl" | "__stdcall" | "__fastcall",
    Const = "const" | "__const" | "__const__", Volatile = "volatile" | "__volatile" | "__volatile__",
    Restrict = "restrict" | "__restrict" | "__restrict__",
    Global = "global" | "__global", Local = "local" | "__local", Constant = "constant" | "__constant",
    Private = "private" | "__private", Generic = "generic" | "__generic",
    ReadOnly = "read_only" | "__read_only", WriteOnly = "write_only" | "__write_only",
    ReadWrite = "read_write" | "__read_write", Pipe = "pipe", Kernel = "kernel" | "__kernel",
    Typedef = "typedef", Extern = "extern", Static = "static", Auto = "auto", Register = "register",
    Inline = "inline" | "__inline" | "__inline__", Noreturn = "_Noreturn", Alignas = "_Alignas",
    Attribute = "__attribute__" | "__attribute", Extension = "__extension__", StaticAssert = "_Static_assert",
    If = "if", Else = "else", Switch = "switch", Case = "case", Default = "default", While = "while", Do = "do",
    For = "for", Goto = "goto", Continue = "continue", Break = "break", Return = "return",
    Asm = "__asm" | "__asm__", Sizeof = "sizeof", Alignof = "_Alignof" | "__alignof" | "__alignof__",
    VecStep = "vec_step", Selection = "_Generic", True = "true", False = "false",
}

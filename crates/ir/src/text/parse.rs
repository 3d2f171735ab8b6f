//! Reading the text form. A value must be defined on an earlier line than its uses, as the printer arranges.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::op_from_name;
use crate::*;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of the IR cannot be read: {text}")]
pub struct ParseError {
    pub line: usize,
    pub text: String,
}

/// Reads a module. It is not verified. A line that starts with `;` is a comment.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let mut parser = Parser::default();
    for (index, line) in text.lines().enumerate() {
        let mut words = Words(line);
        if parser.line(&mut words).is_none() || words.next().is_some() {
            return Err(ParseError { line: index + 1, text: line.trim().into() });
        }
    }
    parser.finish_function();
    Ok(parser.module)
}

/// The rest of a line.
#[derive(Clone, Copy)]
struct Words<'t>(&'t str);

impl<'t> Words<'t> {
    fn next(&mut self) -> Option<&'t str> {
        let is_gap = |byte: u8| matches!(byte, b' ' | b',' | b'(' | b')');
        let rest = &self.0[self.0.bytes().position(|byte| !is_gap(byte))?..];
        let (word, rest) = rest.split_at(rest.bytes().position(is_gap).unwrap_or(rest.len()));
        self.0 = rest;
        Some(word)
    }

    /// Takes the next word only if `read` accepts it.
    fn take<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let result = read(ahead.next()?)?;
        *self = ahead;
        Some(result)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.take(|next| (next == word).then_some(())).is_some()
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.next()?.parse().ok()
    }

    fn labelled<T: FromStr>(&mut self, label: &str) -> Option<T> {
        self.eat(label).then(|| self.number())?
    }

    fn id<K: EntityRef>(&mut self, prefix: &str) -> Option<K> {
        self.take(|word| id(word, prefix))
    }

    fn place(&mut self) -> Place {
        self.id("@").unwrap_or(Place::NONE)
    }

    fn string(&mut self) -> Option<String> {
        let mut pieces = self.next()?.strip_prefix('"')?.strip_suffix('"')?.split('%');
        let mut bytes = pieces.next()?.as_bytes().to_vec();
        for piece in pieces {
            bytes.push(u8::from_str_radix(piece.get(..2)?, 16).ok()?);
            bytes.extend(piece[2..].bytes());
        }
        String::from_utf8(bytes).ok()
    }

    /// A value being defined, as `v3:i32`.
    fn definition(&mut self) -> Option<(Value, Type)> {
        self.take(|word| word.split_once(':').and_then(|(name, ty)| Some((id(name, "v")?, Type::from_name(ty)?))))
    }
}

fn id<K: EntityRef>(word: &str, prefix: &str) -> Option<K> {
    word.strip_prefix(prefix)?
        .parse::<u32>()
        .ok()
        .filter(|&index| index != u32::MAX)
        .map(|index| K::new(index as usize))
}

fn bits(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => word.parse::<i64>().ok().map(|number| number as u64),
    }
}

#[derive(Default)]
struct Parser {
    module: Module,
    body: Option<Body>,
}

impl Parser {
    fn line(&mut self, words: &mut Words) -> Option<()> {
        let whole = *words;
        match words.next() {
            None => {}
            Some(word) if word.starts_with(';') => words.0 = "",
            Some("file") => drop(self.module.files.push(words.string()?)),
            Some("global") => {
                words.id::<GlobalId>("g").filter(|&id| id == self.module.globals.next_key())?;
                self.module.globals.push(global(words)?);
            }
            Some("function") => {
                self.finish_function();
                words.id::<FunctionId>("f").filter(|&id| id == self.module.functions.next_key())?;
                self.body = Some(Body::start(words)?);
            }
            Some(word) => self.body.as_mut()?.line(word, whole, words)?,
        }
        Some(())
    }

    fn finish_function(&mut self) {
        if let Some(body) = self.body.take() {
            self.module.functions.push(body.function);
        }
    }
}

fn global(words: &mut Words) -> Option<Global> {
    let (linkage, space, name) = (words.take(Linkage::from_name)?, words.take(Space::from_name)?, words.string()?);
    let (size, align) = (words.labelled("size")?, words.labelled("align")?);
    let hex = if words.eat("bytes") { words.next()? } else { "" };
    let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    let bytes = (0..hex.len()).step_by(2).map(byte).collect::<Option<Vec<_>>>()?.into();
    let mut addresses = Vec::new();
    while words.eat("address") {
        addresses.push(InitialAddress { offset: words.number()?, target: words.id("g")?, addend: words.number()? });
    }
    Some(Global { name, linkage, space, size, align, bytes, addresses })
}

/// The function being read, with the meaning of the numbers in its text.
struct Body {
    function: Function,
    block: Block,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Body {
    fn start(words: &mut Words) -> Option<Self> {
        let linkage = words.take(Linkage::from_name)?;
        let mut body = Self {
            function: Function::new(words.string()?, linkage, &[], Type::VOID),
            block: Function::ENTRY,
            values: FxHashMap::default(),
            blocks: [(Function::ENTRY, Function::ENTRY)].into_iter().collect(),
        };
        body.params(words);
        body.function.result = words.take(Type::from_name)?;
        if words.eat("always_inline") {
            body.function.inline = Inline::Always;
        } else if words.eat("noinline") {
            body.function.inline = Inline::Never;
        }
        Some(body)
    }

    fn params(&mut self, words: &mut Words) {
        while let Some((name, ty)) = words.definition() {
            self.values.insert(name, self.function.add_param(self.block, ty));
        }
    }

    fn block(&mut self, name: Block) -> Block {
        *self.blocks.entry(name).or_insert_with(|| self.function.add_block())
    }

    fn line<'t>(&mut self, first: &str, whole: Words<'t>, words: &mut Words<'t>) -> Option<()> {
        match first {
            "kernel" => self.function.kernel = Some(kernel(words)?),
            "arg" => self.function.kernel.as_mut()?.args.push(kernel_arg(words)?),
            "var" => {
                words.id::<Variable>("var").filter(|&id| id == self.function.variables.next_key())?;
                self.function.add_variable(words.string()?, words.labelled("size")?, words.labelled("align")?);
            }
            "place" => {
                let (file, line, column) = (words.id("")?, words.number()?, words.number()?);
                self.function.places.push(PlaceData { file, line, column, caller: words.place() });
            }
            "unreachable" => {}
            "return" => self.function[self.block].end = Terminator::Return(self.operand(words)),
            "jump" => self.function[self.block].end = Terminator::Jump(self.edge(words)?),
            "branch" => {
                let condition = self.operand(words)?;
                self.function[self.block].end = Terminator::Branch(condition, [self.edge(words)?, self.edge(words)?]);
            }
            _ => match id(first, "b") {
                Some(name) => self.block_head(name, words)?,
                None => {
                    *words = whole;
                    self.inst(words)?;
                }
            },
        }
        Some(())
    }

    fn block_head(&mut self, name: Block, words: &mut Words) -> Option<()> {
        self.block = self.block(name);
        self.params(words);
        let data = &mut self.function[self.block];
        data.cold = words.eat("cold");
        data.unroll = match words.next() {
            None => Unroll::Auto,
            Some("nounroll") => Unroll::Never,
            Some("unroll") => Unroll::Full,
            Some("unroll_by") => Unroll::By(words.number()?),
            Some(_) => return None,
        };
        Some(())
    }

    fn inst(&mut self, words: &mut Words) -> Option<()> {
        let result = words.definition();
        words.eat("=");
        let op = op(words)?;
        let args = self.operands(words);
        let ty = result.map_or(Type::VOID, |(_, ty)| ty);
        let value = self.function.insts.push(Inst { op, ty, args, place: words.place() });
        self.function[self.block].body.push(value);
        self.values.extend(result.map(|(name, _)| (name, value)));
        Some(())
    }

    fn edge(&mut self, words: &mut Words) -> Option<Edge> {
        let name = words.eat("->").then(|| words.id("b"))??;
        Some(Edge { to: self.block(name), args: self.operands(words) })
    }

    fn operands(&mut self, words: &mut Words) -> Values {
        std::iter::from_fn(|| self.operand(words)).collect()
    }

    fn operand(&mut self, words: &mut Words) -> Option<Value> {
        words.take(|word| {
            if let Some(variable) = id(word, "var") {
                return Some(self.function.floating(Op::VariableAddr(variable), Type::ptr(Space::Private)));
            }
            if let Some(name) = id(word, "v") {
                return self.values.get(&name).copied();
            }
            let (text, ty) = word.split_once(':')?;
            let ty = Type::from_name(ty)?;
            Some(match id(text, "g") {
                Some(global) => self.function.floating(Op::GlobalAddr(global), ty),
                None if text == "undef" => self.function.undef(ty),
                None if !text.contains('/') => self.function.constant(ty, bits(text)?),
                None => {
                    let lanes: Vec<u64> = text.split('/').map(bits).collect::<Option<_>>()?;
                    (lanes.len() == usize::from(ty.lanes)).then(|| self.function.constant_lanes(ty, lanes))?
                }
            })
        })
    }
}

fn op(words: &mut Words) -> Option<Op> {
    let word = words.next()?;
    let name = word.strip_prefix("volatile_").unwrap_or(word);
    let access = |align: u32| Access { align, volatile: name != word };
    Some(match name {
        "load" => Op::Load(access(words.number()?)),
        "store" => Op::Store(access(words.number()?)),
        "copy" => Op::Copy(access(words.number()?)),
        "fill" => Op::Fill(access(words.number()?)),
        "extract" => Op::Extract(words.number()?),
        "insert" => Op::Insert(words.number()?),
        "shuffle" => Op::Shuffle(words.next()?.split('/').map(|lane| lane.parse().ok()).collect::<Option<_>>()?),
        "ptr_add" => Op::PtrAdd(words.number()?),
        "call" => Op::Call(words.id("f")?),
        "call_each" => Op::CallEach(words.id("f")?),
        "env" => Op::Env(words.number()?),
        _ => op_from_name(word)?,
    })
}

fn kernel(words: &mut Words) -> Option<KernelInfo> {
    let mut kernel = KernelInfo { attributes: words.string()?, ..KernelInfo::default() };
    if words.eat("group_size") {
        kernel.required_group_size = Some([words.number()?, words.number()?, words.number()?]);
    }
    kernel.required_sub_group_size = words.labelled("sub_group_size");
    kernel.required_sub_groups = words.labelled("sub_groups");
    (kernel.is_initializer, kernel.is_finalizer) = (words.eat("initializer"), words.eat("finalizer"));
    kernel.block = words.labelled("block");
    while words.eat("max_offset") {
        kernel.max_offsets.insert(words.number()?, words.number()?);
    }
    Some(kernel)
}

fn kernel_arg(words: &mut Words) -> Option<KernelArg> {
    let (name, type_name, access) = (words.string()?, words.string()?, words.take(AccessQualifier::from_name)?);
    let kind = match words.next()? {
        "value" => ArgKind::Value { size: words.number()? },
        "aggregate" => ArgKind::Aggregate { size: words.number()?, align: words.number()? },
        "pointer" => ArgKind::Pointer(words.take(Space::from_name)?),
        "image" => ArgKind::Image(words.take(ImageType::from_name)?),
        "sampler" => ArgKind::Sampler,
        "pipe" => ArgKind::Pipe,
        "queue" => ArgKind::Queue,
        _ => return None,
    };
    let element = match words.eat("of") {
        true => Some(ArgElement {
            class: words.take(ElementClass::from_name)?,
            size: words.number()?,
            lanes: words.number()?,
        }),
        false => None,
    };
    let (is_const, is_restrict, is_volatile) = (words.eat("const"), words.eat("restrict"), words.eat("volatile"));
    Some(KernelArg { name, type_name, kind, element, members: [].into(), access, is_const, is_restrict, is_volatile })
}

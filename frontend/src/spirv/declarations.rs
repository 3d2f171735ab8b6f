//! All that a module declares outside its functions' bodies.

use std::rc::Rc;

use ::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, FunctionParameterAttribute, LinkageType, MemoryModel, Op,
};
use lanecl_ir::Linkage;
use rustc_hash::FxHashMap;

use super::binary::{Instruction, string};
use super::constants::Constant;
use super::support::{CAPABILITIES, EXTENSIONS, INSTRUCTION_SETS};
use super::types::Type;
use super::{Result, refuse};

const MAX_ALIGN: u64 = 1 << 16;

#[derive(Default)]
pub struct Declarations<'a> {
    pub types: FxHashMap<u32, Type>,
    /// The type's id and the offset of each member.
    pub structs: Vec<Vec<(u32, u64)>>,
    /// A variable is here too, as its address.
    pub constants: FxHashMap<u32, (Constant<'a>, Type)>,
    pub variables: FxHashMap<u32, Instruction<'a>>,
    pub functions: FxHashMap<u32, Function<'a>>,
    /// The functions that may be called through a pointer.
    pub address_taken: Vec<u32>,
    /// The ids of the variables and functions, in the module's order.
    pub order: Vec<u32>,
    /// Each function's id with the kernel's name.
    pub entry_points: Vec<(u32, String)>,
    /// By function.
    pub execution_modes: FxHashMap<u32, Vec<Instruction<'a>>>,
    /// Of `OpString`, and the files of `DebugSource`.
    pub strings: FxHashMap<u32, Rc<str>>,
    /// By a kernel's name, its arguments' types as the source spelled them, each followed by a comma.
    pub arg_types: FxHashMap<String, String>,
    pub instruction_sets: FxHashMap<u32, InstructionSet>,
    names: FxHashMap<u32, &'a [u32]>,
    /// Each is the decoration's number and then its operands.
    decorations: FxHashMap<u32, Vec<&'a [u32]>>,
    has_memory_model: bool,
}

pub struct Function<'a> {
    pub result: Type,
    pub control: u32,
    pub params: Vec<(u32, Type)>,
    /// From the first label on. Empty for an import.
    pub body: &'a [Instruction<'a>],
}

#[derive(Clone, Copy, PartialEq)]
pub enum InstructionSet {
    OpenCl,
    /// `NonSemantic.Shader.DebugInfo`, whose lines are kept.
    Lines,
    Ignored,
}

/// The instructions of [`InstructionSet::Lines`] that matter.
const DEBUG_SOURCE: u32 = 35;
pub const DEBUG_LINE: u32 = 103;

impl<'a> Declarations<'a> {
    pub fn read(mut rest: &'a [Instruction<'a>]) -> Result<Self> {
        let mut this = Self::default();
        while let Some(&inst) = rest.first() {
            let length = match inst.op {
                Op::Function => this.declare_function(rest),
                _ => this.declare(inst).map(|()| 1),
            };
            rest = &rest[length.map_err(|error| inst.blame(error))?..];
        }
        if !this.has_memory_model {
            refuse!("the module has no OpMemoryModel");
        }
        Ok(this)
    }

    fn declare(&mut self, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Capability | Op::Extension | Op::MemoryModel => self.require(inst)?,
            Op::ExtInstImport => {
                _ = self.instruction_sets.insert(inst.word(0)?, instruction_set(&string(inst.rest(1)).0)?)
            }
            Op::EntryPoint if inst.word(0)? == ExecutionModel::Kernel as u32 => {
                self.entry_points.push((inst.word(1)?, string(inst.rest(2)).0));
            }
            Op::EntryPoint => refuse!("only kernels are supported"),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.execution_modes.entry(inst.word(0)?).or_default().push(inst)
            }
            Op::String => {
                let text = string(inst.rest(1)).0;
                // This is where LLVM's translator keeps them.
                let spelled = text.strip_prefix("kernel_arg_type.").and_then(|rest| rest.rsplit_once('.'));
                self.arg_types.extend(spelled.map(|(kernel, types)| (kernel.to_owned(), types.to_owned())));
                self.strings.insert(inst.word(0)?, text.into());
            }
            Op::Name => _ = self.names.insert(inst.word(0)?, inst.rest(1)),
            Op::Decorate | Op::DecorateId => self.decorate(inst.word(0)?, inst.rest(1)),
            Op::GroupDecorate => {
                for decoration in self.decorations.get(&inst.word(0)?).cloned().unwrap_or_default() {
                    inst.rest(1).iter().for_each(|&id| self.decorate(id, decoration));
                }
            }
            Op::Variable => {
                self.define_constant(inst, Constant::Address(inst.word(1)?, 0))?;
                self.variables.insert(inst.word(1)?, inst);
                self.order.push(inst.word(1)?);
            }
            Op::ExtInst => {
                let is_source = self.instruction_sets.get(&inst.arg(0)?) == Some(&InstructionSet::Lines)
                    && inst.arg(1)? == DEBUG_SOURCE;
                if is_source && let Some(file) = self.strings.get(&inst.arg(2)?) {
                    self.strings.insert(inst.word(1)?, file.clone());
                }
            }
            Op::Nop
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Line
            | Op::NoLine => {}
            Op::MemberName | Op::DecorationGroup | Op::DecorateString => {}
            Op::MemberDecorate | Op::MemberDecorateString | Op::GroupMemberDecorate => {}
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {}
            _ if self.declare_type(inst)? || self.declare_constant(inst)? => {}
            _ => refuse!("this instruction is not supported outside a function"),
        }
        Ok(())
    }

    /// Keeps only the first decoration of each known kind, so that an id's list stays short.
    fn decorate(&mut self, id: u32, decoration: &'a [u32]) {
        let key_words = match *decoration {
            [kind, attribute] if kind == Decoration::FuncParamAttr as u32 => {
                FunctionParameterAttribute::from_u32(attribute).map(|_| 2)
            }
            [kind, ..] => Decoration::from_u32(kind).map(|_| 1),
            [] => None,
        };
        let Some(key_words) = key_words else { return };
        let list = self.decorations.entry(id).or_default();
        if !list.iter().any(|known| known.starts_with(&decoration[..key_words])) {
            list.push(decoration);
        }
    }

    fn require(&mut self, inst: Instruction<'a>) -> Result<()> {
        let first = inst.word(0)?;
        match (inst.op, Capability::from_u32(first)) {
            (Op::Capability, Some(known)) if CAPABILITIES.contains(&known) => {}
            (Op::Capability, Some(known)) => refuse!("the device lacks the capability {known:?}"),
            (Op::Capability, None) => refuse!("the device lacks the capability {first}"),
            (Op::Extension, _) => match string(inst.words).0 {
                name if EXTENSIONS.contains(&&*name) => {}
                name => refuse!("the device lacks the extension {name}"),
            },
            _ if inst.words == [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32] => {
                self.has_memory_model = true
            }
            _ => refuse!("the models must be Physical64 and OpenCL"),
        }
        Ok(())
    }

    /// Gives the number of instructions in the function that starts `rest`.
    fn declare_function(&mut self, rest: &'a [Instruction<'a>]) -> Result<usize> {
        let Some(end) = rest.iter().position(|inst| inst.op == Op::FunctionEnd) else {
            refuse!("the function has no end")
        };
        let start = rest[..end].iter().position(|inst| inst.op == Op::Label).unwrap_or(end);
        let params = rest[..start].iter().filter(|inst| inst.op == Op::FunctionParameter);
        let params = params.map(|inst| Ok((inst.word(1)?, self.ty(inst.word(0)?)?))).collect::<Result<_>>()?;
        let (id, result) = (rest[0].word(1)?, self.ty(rest[0].word(0)?)?);
        let function = Function { result, control: rest[0].arg(0)?, params, body: &rest[start..end] };
        if self.functions.insert(id, function).is_some() {
            refuse!("%{id} is defined twice");
        }
        self.order.push(id);
        Ok(end + 1)
    }

    pub fn name(&self, id: u32) -> Option<String> {
        self.names.get(&id).map(|words| string(words).0)
    }

    fn decorations(&self, id: u32, kind: Decoration) -> impl Iterator<Item = &'a [u32]> {
        self.decorations.get(&id).into_iter().flatten().filter_map(move |words| words.strip_prefix(&[kind as u32]))
    }

    /// The operands of a decoration, if `id` has it.
    pub fn decoration(&self, id: u32, kind: Decoration) -> Option<&'a [u32]> {
        self.decorations(id, kind).next()
    }

    /// The number of a decoration that has two forms: with a literal, and with the id of a constant.
    pub fn number_decoration(&self, id: u32, literal: Decoration, by_id: Decoration) -> Result<Option<u64>> {
        match (self.decoration(id, literal), self.decoration(id, by_id)) {
            (Some(&[number]), _) => Ok(Some(number.into())),
            (_, Some(&[constant])) => self.integer(constant).map(Some),
            _ => Ok(None),
        }
    }

    pub fn has_attribute(&self, param: u32, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(param, Decoration::FuncParamAttr).any(|words| words == [attribute as u32])
    }

    /// The alignment of the object `id`, of type `ty`.
    pub fn alignment(&self, id: u32, ty: Type) -> Result<u32> {
        match self.number_decoration(id, Decoration::Alignment, Decoration::AlignmentId)? {
            Some(align) if align.is_power_of_two() && align <= MAX_ALIGN => Ok(ty.align.max(align as u32)),
            None | Some(0) => Ok(ty.align),
            Some(_) => refuse!("the alignment of %{id} is not a power of two up to {MAX_ALIGN}"),
        }
    }

    /// The name and linkage of a function or a variable.
    pub fn symbol(&self, id: u32) -> (String, Linkage) {
        let Some((name, kind)) = self.decoration(id, Decoration::LinkageAttributes).map(string) else {
            return (self.name(id).unwrap_or_else(|| format!("%{id}")), Linkage::Internal);
        };
        let linkage = match kind.first().copied().and_then(LinkageType::from_u32) {
            Some(LinkageType::Import) => Linkage::Import,
            Some(LinkageType::Export) => Linkage::Export,
            _ => Linkage::Weak,
        };
        (name, linkage)
    }
}

fn instruction_set(name: &str) -> Result<InstructionSet> {
    Ok(match name {
        "OpenCL.std" => InstructionSet::OpenCl,
        _ if name.starts_with("NonSemantic.Shader.DebugInfo") => InstructionSet::Lines,
        // The last is what LLVM's translator called its debug information at first.
        _ if INSTRUCTION_SETS.contains(&name) || name.starts_with("NonSemantic.") || name == "SPIRV.debug" => {
            InstructionSet::Ignored
        }
        _ => refuse!("the instruction set {name} is not supported"),
    })
}

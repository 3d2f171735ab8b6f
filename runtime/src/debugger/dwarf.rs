//! The DWARF of loaded code: its lines, its functions with their variables, and how to unwind it.

use std::path::PathBuf;

use gimli::constants::*;
use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit, EndianVec, Expression, FileId,
    FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, Sections, Unit, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, Register};
use lanecl_ir::debug::{Scope, SourceFunction};
use lanecl_ir::{EntityRef, Place};
use lanecl_jit::{FunctionDebug, MachineCode};

use super::types::{Entries, add, set_number};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// What differs between CPUs in the two instructions with which Cranelift starts a frame.
struct Prologue {
    stack_pointer: Register,
    frame_pointer: Register,
    return_address: Register,
    /// The bytes that a call has pushed.
    pushed: i32,
    /// The offsets after the frame pointer is saved, and after it is set.
    ends: [u32; 2],
}

const PROLOGUE: Prologue = if cfg!(target_arch = "x86_64") {
    use gimli::X86_64 as R;
    Prologue { stack_pointer: R::RSP, frame_pointer: R::RBP, return_address: R::RA, pushed: 8, ends: [1, 4] }
} else {
    use gimli::AArch64 as R;
    Prologue { stack_pointer: R::SP, frame_pointer: R::X29, return_address: R::X30, pushed: 0, ends: [4, 8] }
};

/// One of the program's own functions.
struct Function<'a> {
    name: &'a str,
    start: u64,
    length: u64,
    debug: &'a FunctionDebug,
}

/// The sections, with their names. `files` are the paths of the module's.
pub(super) fn sections(code: &MachineCode, start: u64, files: &[PathBuf]) -> Option<Vec<(&'static str, Vec<u8>)>> {
    let text = |path: &PathBuf| LineString::String(path.to_string_lossy().replace('\0', "?").into_bytes());
    let (mut dwarf, main) = (DwarfUnit::new(ENCODING), files.first().filter(|path| !path.as_os_str().is_empty())?);
    let unit = &mut dwarf.unit;
    unit.line_program = LineProgram::new(ENCODING, LineEncoding::default(), text(&"/".into()), None, text(main), None);
    let folder = unit.line_program.default_directory();
    let named = files.iter().map(|path| if path.as_os_str().is_empty() { main } else { path });
    let files: Vec<FileId> = named.map(|path| unit.line_program.add_file(text(path), folder, None)).collect();
    let root = unit.root();
    unit.get_mut(root).set(DW_AT_name, AttributeValue::String(main.to_string_lossy().replace('\0', "?").into()));
    unit.get_mut(root).set(DW_AT_language, AttributeValue::Language(DW_LANG_OpenCL));
    set_extent(unit, root, start, code.bytes.len() as u64);
    for function in &code.functions {
        let Some(debug) = function.debug.as_deref().filter(|debug| !debug.lines.is_empty()) else { continue };
        let (start, length) = (start + function.range.start as u64, function.range.len() as u64);
        let function = Function { name: &function.name, start, length, debug };
        function.add_lines(&mut unit.line_program, &files);
        function.add_entry(unit);
    }
    let (mut sections, mut written) = (Sections::new(EndianVec::new(LittleEndian)), Vec::new());
    dwarf.write(&mut sections).ok()?;
    frames(code, start).write_debug_frame(&mut sections.debug_frame).ok()?;
    let keep = |id: gimli::SectionId, data: &EndianVec<_>| {
        written.extend((!data.slice().is_empty()).then(|| (id.name(), data.slice().to_vec())));
        Ok::<(), ()>(())
    };
    sections.for_each(keep).ok().map(|()| written)
}

fn set_extent(unit: &mut Unit, id: UnitEntryId, start: u64, length: u64) {
    unit.get_mut(id).set(DW_AT_low_pc, AttributeValue::Address(Address::Constant(start)));
    set_number(unit, id, DW_AT_high_pc, length);
}

/// The registers that a function saves are left out, which only hides some of the host's variables.
fn frames(code: &MachineCode, start: u64) -> FrameTable {
    use CallFrameInstruction::{Cfa, CfaOffset, CfaRegister, Offset};
    let Prologue { stack_pointer, frame_pointer, return_address, pushed, ends: [saved, set] } = PROLOGUE;
    let (mut table, mut common) = (FrameTable::default(), CommonInformationEntry::new(ENCODING, 1, -8, return_address));
    common.add_instruction(Cfa(stack_pointer, pushed));
    (pushed > 0).then(|| common.add_instruction(Offset(return_address, -8)));
    let common = table.add_cie(common);
    for function in &code.functions {
        let address = Address::Constant(start + function.range.start as u64);
        let mut frame = FrameDescriptionEntry::new(address, function.range.len() as u32);
        let rules = [CfaOffset(16), Offset(frame_pointer, -16), Offset(return_address, -8)];
        rules.into_iter().for_each(|rule| frame.add_instruction(saved, rule));
        frame.add_instruction(set, CfaRegister(frame_pointer));
        table.add_fde(common, frame);
    }
    table
}

impl Function<'_> {
    /// Each stretch of its code, with its place. All that comes before the body has the first place, the function's own.
    fn stretches(&self) -> impl Iterator<Item = (std::ops::Range<u64>, Place)> {
        let body = self.debug.source.as_ref().map_or(Place::new(0), |source| source.body);
        let in_body =
            self.debug.lines.iter().filter(move |&&(_, place)| place >= body && self.debug.places.is_valid(place));
        let starts = [(0, Place::new(0))].into_iter().chain(in_body.map(|&(offset, place)| (offset.into(), place)));
        let ends = starts.clone().skip(1).map(|(offset, _)| offset).chain([self.length]);
        starts.zip(ends).map(|((start, place), end)| (start..end, place))
    }

    fn add_lines(&self, program: &mut LineProgram, files: &[FileId]) {
        program.begin_sequence(Some(Address::Constant(self.start)));
        let mut last = None;
        for (index, (offsets, place)) in self.stretches().enumerate() {
            let place = self.debug.places[place];
            // A row for each column would make a step stop within a line.
            if last.replace((place.file, place.line)) != Some((place.file, place.line)) || index == 1 {
                let row = program.row();
                (row.address_offset, row.file, row.line) =
                    (offsets.start, files[place.file.index()], place.line.into());
                row.prologue_end = index == 1;
                program.generate_row();
            }
        }
        program.end_sequence(self.length);
    }

    fn add_entry(&self, unit: &mut Unit) {
        let source = self.debug.source.as_deref();
        let entry = add(unit, unit.root(), DW_TAG_subprogram, source.map_or(self.name, |source| &source.name));
        unit.get_mut(entry).set(DW_AT_external, AttributeValue::Flag(true));
        set_extent(unit, entry, self.start, self.length);
        source
            .zip(self.debug.addresses)
            .into_iter()
            .for_each(|(source, at)| self.add_variables(unit, entry, source, at));
    }

    fn add_variables(&self, unit: &mut Unit, entry: UnitEntryId, source: &SourceFunction, addresses: i64) {
        let (types, mut scopes) = (Entries::new(unit, &source.types), Vec::new());
        types.set_type(unit, entry, source.result);
        for scope in &source.scopes {
            scopes.push(self.add_scope(unit, scope.outer.map_or(entry, |outer| scopes[outer]), scope));
        }
        for (index, variable) in (0..).zip(&source.variables) {
            let tag = if variable.is_parameter { DW_TAG_formal_parameter } else { DW_TAG_variable };
            let id = add(unit, variable.scope.map_or(entry, |scope| scopes[scope]), tag, &variable.name);
            types.set_type(unit, id, variable.ty);
            let mut location = Expression::new();
            location.op_breg(PROLOGUE.frame_pointer, addresses + 8 * index);
            location.op_deref();
            unit.get_mut(id).set(DW_AT_location, AttributeValue::Exprloc(location));
        }
    }

    fn add_scope(&self, unit: &mut Unit, outer: UnitEntryId, scope: &Scope) -> UnitEntryId {
        let inside =
            self.stretches().filter(|(offsets, place)| !offsets.is_empty() && scope.places.contains(&place.as_u32()));
        let ranges = inside.map(|(offsets, _)| Range::OffsetPair { begin: offsets.start, end: offsets.end });
        let base = Range::BaseAddress { address: Address::Constant(self.start) };
        let list = unit.ranges.add(RangeList([base].into_iter().chain(ranges).collect()));
        let id = unit.add(outer, DW_TAG_lexical_block);
        unit.get_mut(id).set(DW_AT_ranges, AttributeValue::RangeListRef(list));
        id
    }
}

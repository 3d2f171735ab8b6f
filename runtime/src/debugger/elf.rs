//! An ELF file that has no code, but says where some is loaded.

use lanecl_jit::MachineCode;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

/// `sections` are the names and the contents of those with debug information.
pub(super) fn file(code: &MachineCode, start: u64, sections: &[(&'static str, Vec<u8>)]) -> Option<Vec<u8>> {
    let (mut bytes, names) = (Vec::new(), Vec::from_iter(code.functions.iter().map(|it| it.name.replace('\0', ""))));
    let mut out = Writer::new(Endianness::Little, true, &mut bytes);
    out.reserve_file_header();
    let (text_name, text) = (out.add_section_name(b".text"), out.reserve_section_index());
    let mut headers = vec![SectionHeader {
        sh_type: elf::SHT_NOBITS,
        sh_flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into(),
        sh_addr: start,
        ..header(text_name, 0, code.bytes.len())
    }];
    for (name, contents) in sections {
        out.reserve_section_index();
        headers.push(header(out.add_section_name(name.as_bytes()), out.reserve(contents.len(), 1), contents.len()));
    }
    let symbols: Vec<Sym> = (code.functions.iter().zip(&names))
        .map(|(function, name)| {
            out.reserve_symbol_index(Some(text));
            Sym {
                name: Some(out.add_string(name.as_bytes())),
                section: Some(text),
                st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
                st_other: 0,
                st_shndx: 0,
                st_value: start + function.range.start as u64,
                st_size: function.range.len() as u64,
            }
        })
        .collect();
    reserve_tables(&mut out);

    let e_machine = if cfg!(target_arch = "x86_64") { elf::EM_X86_64 } else { elf::EM_AARCH64 };
    let file_header = FileHeader { os_abi: 0, abi_version: 0, e_type: elf::ET_EXEC, e_machine, e_entry: 0, e_flags: 0 };
    out.write_file_header(&file_header).ok()?;
    sections.iter().for_each(|(_, contents)| out.write(contents));
    write_tables(&mut out, &symbols, &headers);
    Some(bytes)
}

fn header(name: object::write::StringId, offset: usize, size: usize) -> SectionHeader {
    SectionHeader {
        name: Some(name),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: 0,
        sh_addr: 0,
        sh_offset: offset as u64,
        sh_size: size as u64,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 1,
        sh_entsize: 0,
    }
}

fn reserve_tables(out: &mut Writer) {
    out.reserve_symtab_section_index();
    out.reserve_strtab_section_index();
    out.reserve_shstrtab_section_index();
    out.reserve_symtab();
    out.reserve_strtab();
    out.reserve_shstrtab();
    out.reserve_section_headers();
}

fn write_tables(out: &mut Writer, symbols: &[Sym], headers: &[SectionHeader]) {
    out.write_null_symbol();
    symbols.iter().for_each(|symbol| out.write_symbol(symbol));
    out.write_strtab();
    out.write_shstrtab();
    out.write_null_section_header();
    headers.iter().for_each(|header| out.write_section_header(header));
    out.write_symtab_section_header(1);
    out.write_strtab_section_header();
    out.write_shstrtab_section_header();
}

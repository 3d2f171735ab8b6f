//! Machine code as text.

/// One line for each instruction, in Intel's syntax, with its address.
#[cfg(all(target_arch = "x86_64", feature = "debugging"))]
pub fn disassemble(code: &[u8]) -> String {
    let mut formatter = iced_x86::FastFormatter::new();
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_use_hex_prefix(true);
    formatter.options_mut().set_uppercase_hex(false);
    let mut text = String::new();
    for inst in iced_x86::Decoder::with_ip(64, code, code.as_ptr().addr() as u64, iced_x86::DecoderOptions::NONE) {
        text += &format!("{:12x}  ", inst.ip());
        formatter.format(&inst, &mut text);
        text.push('\n');
    }
    text
}

/// Bytes in hexadecimal, for a disassembler of the user's own.
#[cfg(not(all(target_arch = "x86_64", feature = "debugging")))]
pub fn disassemble(code: &[u8]) -> String {
    let line = |bytes: &[u8]| bytes.iter().map(|byte| format!(" {byte:#04x}")).collect::<String>() + "\n";
    code.chunks(16).map(line).collect()
}

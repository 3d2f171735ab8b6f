//! Walks a format string and its record together. No locale of the host's applies.

use lanecl_ir::abi::PrintfArg;

use super::Strings;
use super::number;

/// The most that a width or a precision can be.
const MAX_FIELD: usize = 60_000;
const FLOATING: &[u8] = b"fFeEgGaA";

/// One conversion: `%[flags][width][.precision][vector][length]conversion`.
#[derive(Clone, Copy, Default)]
pub(super) struct Spec {
    pub(super) left: bool,
    pub(super) plus: bool,
    pub(super) space: bool,
    pub(super) alternate: bool,
    pub(super) zeroes: bool,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
    /// The size that a length modifier names.
    pub(super) bytes: Option<usize>,
    pub(super) conversion: u8,
}

impl Spec {
    /// Appends `prefix` and `body`, padded to the width.
    pub(super) fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], may_zero: bool) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeroes, after) = match (self.left, self.zeroes && may_zero) {
            (true, _) => (0, 0, gap),
            (false, true) => (0, gap, 0),
            (false, false) => (gap, 0, 0),
        };
        out.extend(std::iter::repeat_n(b' ', before).chain(prefix.bytes()).chain(std::iter::repeat_n(b'0', zeroes)));
        out.extend(body.iter().copied().chain(std::iter::repeat_n(b' ', after)));
    }
}

/// The arguments that are still to be printed.
struct Record<'a>(&'a [u8]);

impl<'a> Record<'a> {
    /// The next argument, and the bits of its lanes.
    fn next(&mut self) -> Option<(PrintfArg, impl Iterator<Item = u64> + 'a)> {
        let arg = PrintfArg::from_bits(u64::from_le_bytes(*self.0.split_off(..8)?.first_chunk()?));
        let size = Some(usize::from(arg.lane_bytes)).filter(|size| (1..=8).contains(size))?;
        let lanes = self.0.split_off(..arg.padded_bytes())?.chunks(size).take(arg.lanes.into());
        Some((arg, lanes.map(|lane| lane.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))))
    }
}

/// Why a call did not print what it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Misuse {
    BadConversion,
    MissingArgument,
    BadString,
    /// An integer for a floating conversion, or the reverse. Its bits are printed all the same.
    WrongType,
}

impl Misuse {
    pub(super) fn consequence(self) -> &'static str {
        match self {
            Self::BadConversion => "printed nothing, since a conversion is not valid",
            Self::MissingArgument => "printed nothing, since it has too few arguments",
            Self::BadString => "printed nothing, since an argument for %s is not a string that it may read",
            Self::WrongType => "printed a wrong number, since an argument's type does not suit its conversion",
        }
    }
}

/// Appends the text to `out`. That is whole even after [`Misuse::WrongType`].
pub(super) fn format(out: &mut Vec<u8>, mut format: &[u8], record: &[u8], strings: Strings) -> Result<(), Misuse> {
    let (mut record, mut outcome) = (Record(record), Ok(()));
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || eat(&mut format, b"%") {
            out.push(byte);
            continue;
        }
        let spec = parse(&mut format, &mut record).ok_or(Misuse::BadConversion)?;
        let (arg, lanes) = record.next().ok_or(Misuse::MissingArgument)?;
        if arg.is_float != FLOATING.contains(&spec.conversion) {
            outcome = Err(Misuse::WrongType);
        }
        for (index, bits) in lanes.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            convert(out, &spec, arg, bits, strings)?;
        }
    }
    outcome
}

fn convert(out: &mut Vec<u8>, spec: &Spec, arg: PrintfArg, bits: u64, strings: Strings) -> Result<(), Misuse> {
    match spec.conversion {
        b'c' => spec.pad(out, "", &[bits as u8], false),
        b'p' => spec.pad(out, "0x", format!("{bits:x}").as_bytes(), true),
        b's' if bits == 0 => spec.pad(out, "", b"(null)", false),
        b's' => {
            let text = (arg.lane_bytes == 8 && !arg.is_float).then(|| strings(bits as usize));
            let text = text.flatten().ok_or(Misuse::BadString)?;
            spec.pad(out, "", &text[..text.len().min(spec.precision.unwrap_or(usize::MAX))], false);
        }
        letter if FLOATING.contains(&letter) => {
            number::float(out, spec, widen(bits, arg).ok_or(Misuse::BadConversion)?)
        }
        _ => number::integer(out, spec, bits, arg.lane_bytes.into()),
    }
    Ok(())
}

fn widen(bits: u64, arg: PrintfArg) -> Option<f64> {
    match arg.lane_bytes {
        2 => Some(lanecl_ir::half::to_f64(bits as u16)),
        4 => Some(f32::from_bits(bits as u32).into()),
        8 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

fn eat(format: &mut &[u8], prefix: &[u8]) -> bool {
    format.strip_prefix(prefix).map(|rest| *format = rest).is_some()
}

/// A width or a precision: digits, or `*` for the next argument.
fn field(format: &mut &[u8], record: &mut Record) -> Option<isize> {
    let value = if eat(format, b"*") {
        record.next()?.1.next()? as i32 as isize
    } else {
        let digits = format.split_off(..format.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
        digits.iter().try_fold(0isize, |value, digit| value.checked_mul(10)?.checked_add((digit - b'0').into()))?
    };
    (value.unsigned_abs() <= MAX_FIELD).then_some(value)
}

fn parse(format: &mut &[u8], record: &mut Record) -> Option<Spec> {
    let mut spec = Spec::default();
    loop {
        *match format.first()? {
            b'-' => &mut spec.left,
            b'+' => &mut spec.plus,
            b' ' => &mut spec.space,
            b'#' => &mut spec.alternate,
            b'0' => &mut spec.zeroes,
            _ => break,
        } = true;
        format.split_off_first();
    }
    let width = field(format, record)?;
    (spec.width, spec.left) = (width.unsigned_abs(), spec.left || width < 0);
    if eat(format, b".") {
        spec.precision = field(format, record)?.try_into().ok();
    }
    if eat(format, b"v") {
        // The record knows how many lanes there really are.
        field(format, record)?;
    }
    let lengths: [(&[u8], _); _] = [(b"hh", 1), (b"hl", 4), (b"h", 2), (b"ll", 8), (b"l", 8), (b"z", 8), (b"t", 8)];
    spec.bytes = lengths.into_iter().find(|(name, _)| eat(format, name)).map(|(_, bytes)| bytes);
    spec.conversion = *format.split_off_first()?;
    (FLOATING.contains(&spec.conversion) || b"diuoxXcps".contains(&spec.conversion)).then_some(spec)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arg(is_float: bool, lane_bytes: u8, lanes: &[u64]) -> Vec<u8> {
        let mut record = PrintfArg { is_float, lane_bytes, lanes: lanes.len() as u8 }.to_bits().to_le_bytes().to_vec();
        record.extend(lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(lane_bytes.into())));
        record.resize(record.len().next_multiple_of(8), 0);
        record
    }

    fn text(spec: &str, record: &[u8]) -> Result<String, Misuse> {
        let mut out = Vec::new();
        format(&mut out, spec.as_bytes(), record, &|address| (address == 1).then_some(b"abc"))
            .map(|()| String::from_utf8(out).unwrap())
    }

    /// Formats one argument with the C library. The others differ from glibc where C leaves a choice.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    macro_rules! by_libc {
        ($spec:expr, $value:expr) => {{
            let (mut buffer, spec) = ([0u8; 512], std::ffi::CString::new($spec.as_str()).unwrap());
            // SAFETY: the buffer has the size given, and the format takes one argument of this type.
            let len = unsafe { libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), spec.as_ptr(), $value) };
            String::from_utf8(buffer[..len as usize].to_vec()).unwrap()
        }};
    }

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn specs(conversions: &str) -> impl Iterator<Item = String> {
        let flags = ["", "-", "+", " ", "#", "0", "+0", "-#", "#0"];
        let fields = ["", "12", ".0", ".1", "9.3", ".17"];
        conversions
            .chars()
            .flat_map(move |c| flags.into_iter().flat_map(move |f| fields.map(|w| format!("%{f}{w}{c}"))))
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn integers_agree_with_the_c_library() {
        for spec in specs("diuoxX") {
            for value in [0, 1, -1, 8, 255, -100_000, i32::MIN, i32::MAX] {
                assert_eq!(text(&spec, &arg(false, 4, &[value as u64])).unwrap(), by_libc!(spec, value), "{spec}");
            }
        }
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn floats_agree_with_the_c_library() {
        let values = [0.0, -0.0, 0.5, 1.0, 1.5, 2.5, -0.1, 1e-4, 9.9999e-5, 123_456.0, 1e6, 1.96875, 1e100, 5e-324];
        for spec in specs("fFeEgGaA") {
            for value in values.into_iter().chain([f64::INFINITY, f64::NEG_INFINITY, f64::NAN]) {
                assert_eq!(text(&spec, &arg(true, 8, &[value.to_bits()])).unwrap(), by_libc!(spec, value), "{spec}");
            }
        }
    }

    #[test]
    fn vectors_strings_and_faults() {
        let floats = arg(true, 4, &[1.0f32, 2.5].map(|value| value.to_bits().into()));
        assert_eq!(text("%5.2v2hlf%%", &floats).unwrap(), " 1.00, 2.50%");
        assert_eq!(text("%#v3hhx", &arg(false, 1, &[0xfa, 0, 7])).unwrap(), "0xfa,0,0x7");
        assert_eq!(text("%v2hd", &arg(false, 2, &[0xffff, 2])).unwrap(), "-1,2");
        assert_eq!(text("[%-5.2s]", &arg(false, 8, &[1])).unwrap(), "[ab   ]");
        use Misuse::*;
        let bad = ["%d %d", "%", "%n", "%999999999999999999999d", "%s", "%f"];
        let reasons = [MissingArgument, BadConversion, BadConversion, BadConversion, BadString, WrongType];
        assert_eq!(bad.map(|bad| text(bad, &arg(false, 4, &[1]))), reasons.map(Err));
    }
}

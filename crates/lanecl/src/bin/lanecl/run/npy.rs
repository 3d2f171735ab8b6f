//! NumPy's `.npy` files: a header that is a Python dictionary, and then the bytes.

use super::element::{Class, Scalar};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy starts the data at a multiple of this.
const ALIGNMENT: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The type, as Python text: `'<f4'`, or a list of fields.
    descr: String,
    shape: Vec<usize>,
}

fn code(scalar: Scalar) -> String {
    let letter = match scalar.class {
        Class::Signed => 'i',
        Class::Unsigned => 'u',
        Class::Float => 'f',
    };
    format!("{letter}{}", scalar.size)
}

impl Header {
    pub fn new(scalar: Scalar, shape: Vec<usize>) -> Self {
        Self { descr: format!("'{}{}'", if scalar.size == 1 { '|' } else { '<' }, code(scalar)), shape }
    }

    /// What the array is made of, and how many of those make an item. Records have no such thing.
    pub fn scalar(&self) -> Result<Option<(Scalar, usize)>, String> {
        if self.descr.contains("'>") {
            return Err("its numbers are big-endian".into());
        }
        if self.descr.starts_with('[') && !self.descr.contains("'|O'") {
            return Ok(None);
        }
        let (wanted, parts) = match self.descr.trim_matches(['\'', '"']).trim_start_matches(['<', '|', '=']) {
            "b1" => ("u1", 1),
            "c8" => ("f4", 2),
            "c16" => ("f8", 2),
            other => (other, 1),
        };
        let scalar = Scalar::ALL.into_iter().find(|&scalar| code(scalar) == wanted);
        scalar.map(|scalar| Some((scalar, parts))).ok_or_else(|| format!("OpenCL has no type like {}", self.descr))
    }

    fn parse(text: &str) -> Option<Self> {
        // A record's fields may have any names, so the keys after them are sought from the end.
        let shape = text.rsplit_once("'shape':")?.1.trim_start().strip_prefix('(')?.split_once(')')?.0;
        let shape = shape.split(',').map(str::trim).filter(|size| !size.is_empty()).map(|size| size.parse().ok());
        let descr = text.split_once("'descr':")?.1.trim_start();
        let end = if descr.starts_with('[') { descr.rfind(']')? + 1 } else { descr.find([',', '}'])? };
        Some(Self { descr: descr[..end].trim_end().into(), shape: shape.collect::<Option<_>>()? })
    }

    fn fits(&self, bytes: usize) -> Result<bool, String> {
        let items = self.shape.iter().fold(1usize, |items, &size| items.saturating_mul(size));
        Ok(match self.scalar()? {
            Some((scalar, parts)) => items.checked_mul(scalar.size * parts) == Some(bytes),
            None => bytes.is_multiple_of(items),
        })
    }
}

pub fn decode(file: &[u8]) -> Result<(Header, &[u8]), String> {
    let split = || {
        let (length, rest) = match file.strip_prefix(MAGIC)? {
            [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
            [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
            _ => return None,
        };
        let (text, data) = rest.split_at_checked(length as usize)?;
        let text = String::from_utf8_lossy(text);
        Some((Header::parse(&text)?, text.replace(' ', "").contains("'fortran_order':True"), data))
    };
    let (header, is_fortran, data) = split().ok_or("it is not a .npy file")?;
    if is_fortran {
        return Err("it is in Fortran order: save numpy.ascontiguousarray of it".into());
    }
    if !header.fits(data.len())? {
        return Err(format!("its {} bytes do not match its shape {:?}", data.len(), header.shape));
    }
    Ok((header, data))
}

pub fn encode(header: &Header, data: &[u8]) -> Vec<u8> {
    let shape: String = header.shape.iter().map(|size| format!("{size},")).collect();
    let mut text = format!("{{'descr': {}, 'fortran_order': False, 'shape': ({shape}), }}", header.descr).into_bytes();
    // Every reader knows version 1, but it has only ASCII, and two bytes for the length.
    let (version, width) = if text.is_ascii() && text.len() < 60_000 { (1, 2) } else { (3, 4) };
    let before = MAGIC.len() + 2 + width;
    text.resize((before + text.len() + 1).next_multiple_of(ALIGNMENT) - before - 1, b' ');
    text.push(b'\n');
    [MAGIC, &[version, 0], &text.len().to_le_bytes()[..width], &text, data].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, order: &str, shape: &str, bytes: usize) -> Vec<u8> {
        let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{text:117}\n").as_bytes(), &vec![7; bytes]].concat()
    }

    #[test]
    fn a_file_keeps_its_type_and_shape() {
        for (descr, shape, bytes) in
            [("'<f4'", "(2,3,)", 24), ("'<c16'", "()", 16), ("[('shape', '<i4'), ('y', '|u1', (4,))]", "(2,)", 16)]
        {
            let file = file(descr, "False", shape, bytes);
            let (header, data) = decode(&file).unwrap();
            assert_eq!((data.len(), encode(&header, data)), (bytes, file.clone()));
        }
    }

    #[test]
    fn what_a_kernel_would_misread_is_refused() {
        let reason = |descr, order, bytes| decode(&file(descr, order, "(2, 2)", bytes)).unwrap_err();
        assert!(reason("'>i2'", "False", 8).contains("big-endian"));
        assert!(reason("'<i2'", "True", 8).contains("Fortran"));
        assert!(reason("'|O'", "False", 8).contains("no type like"));
        let whole = file("'<i2'", "False", "(2, 2)", 8);
        assert!((0..whole.len()).all(|length| decode(&whole[..length]).is_err()));
    }
}

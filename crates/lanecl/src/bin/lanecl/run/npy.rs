//! NumPy's `.npy` files: a header that is a Python dictionary, and then the bytes.

use super::element::{Class, Scalar};
use super::python::Literal;

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy starts the data at a multiple of this.
const ALIGNMENT: usize = 64;
/// In a record, once the arrays of records in it are flattened.
const MOST_FIELDS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The type, as Python text: `'<f4'`, or a list of fields.
    descr: String,
    pub shape: Vec<usize>,
    pub item: Item,
}

/// The type of an array's items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub size: usize,
    pub is_record: bool,
    /// In the order of their offsets, without padding. An item that is no record has one, with no name.
    pub fields: Vec<Field>,
}

/// Numbers of one type in a row: one number, the parts of a complex one, or a field's own array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub scalar: Scalar,
    /// Booleans and text are bytes that suit either sign.
    pub has_sign: bool,
    pub count: usize,
}

fn code(scalar: Scalar) -> String {
    let letter = match scalar.class {
        Class::Signed => 'i',
        Class::Unsigned => 'u',
        Class::Float => 'f',
    };
    format!("{letter}{}", scalar.size)
}

impl Item {
    fn of(descr: &Literal) -> Result<Self, String> {
        let mut item = Self { size: 0, is_record: matches!(descr, Literal::Sequence(_)), fields: Vec::new() };
        item.add("", descr, 1)?;
        match item.fields.is_empty() {
            true => Err("its items hold no numbers".into()),
            false => Ok(item),
        }
    }

    /// Appends `count` values of a type.
    fn add(&mut self, name: &str, descr: &Literal, count: usize) -> Result<(), String> {
        let fields = match descr {
            Literal::Text(text) => return self.add_numbers(name, text, count),
            Literal::Sequence(fields) => fields,
            _ => return Err(DAMAGED.into()),
        };
        let (start, first) = (self.size, self.fields.len());
        for field in fields {
            let (name, descr, count) = parse_field(field).ok_or(DAMAGED)?;
            self.add(name, descr, count)?;
        }
        let (stride, one) = (self.size - start, self.fields.split_off(first));
        self.size = stride.checked_mul(count).and_then(|size| size.checked_add(start)).ok_or(DAMAGED)?;
        if one.len().saturating_mul(count).saturating_add(first) > MOST_FIELDS {
            return Err(format!("its records have over {MOST_FIELDS} fields"));
        }
        for index in 0..one.len() * count {
            let field = &one[index % one.len()];
            self.fields.push(Field { offset: field.offset + index / one.len() * stride, ..field.clone() });
        }
        Ok(())
    }

    fn add_numbers(&mut self, name: &str, descr: &str, count: usize) -> Result<(), String> {
        let (unknown, bare) =
            (|| format!("OpenCL has no type like '{descr}'"), descr.trim_start_matches(['<', '>', '|', '=']));
        let (letter, size) = bare.split_at_checked(1).ok_or_else(unknown)?;
        let size: usize = size.parse().map_err(|_| unknown())?;
        let (wanted, parts) = match letter {
            "b" | "S" | "V" => (code(Scalar::BYTE), size),
            "c" => (format!("f{}", size / 2), 2),
            _ => (bare.into(), 1),
        };
        let scalar = Scalar::ALL.into_iter().find(|&scalar| code(scalar) == wanted).ok_or_else(unknown)?;
        if descr.starts_with('>') && scalar.size > 1 {
            return Err("its numbers are big-endian: save a.astype(a.dtype.newbyteorder('<'))".into());
        }
        let (offset, count) = (self.size, count.checked_mul(parts).ok_or(DAMAGED)?);
        self.size = count.checked_mul(scalar.size).and_then(|size| size.checked_add(offset)).ok_or(DAMAGED)?;
        if letter != "V" && count > 0 {
            self.fields.push(Field { name: name.into(), offset, scalar, has_sign: matches!(letter, "i" | "u"), count });
        }
        Ok(())
    }
}

const DAMAGED: &str = "its header is damaged";

/// `(name, type)` or `(name, type, shape)`, where the name may be `(title, name)`.
fn parse_field(field: &Literal) -> Option<(&str, &Literal, usize)> {
    let [name, descr, shape @ ..] = field.items()? else { return None };
    let Literal::Text(name) = name.items().and_then(<[_]>::last).unwrap_or(name) else { return None };
    Some((name, descr, shape.first().map_or(Some(1), |shape| product(&sizes(shape)?))?))
}

fn sizes(shape: &Literal) -> Option<Vec<usize>> {
    shape.items()?.iter().map(|size| if let Literal::Number(size) = size { Some(*size) } else { None }).collect()
}

fn product(sizes: &[usize]) -> Option<usize> {
    sizes.iter().try_fold(1usize, |product, &size| product.checked_mul(size))
}

impl Header {
    pub fn new(scalar: Scalar, shape: Vec<usize>) -> Self {
        let field = Field { name: String::new(), offset: 0, scalar, has_sign: true, count: 1 };
        let item = Item { size: scalar.size, is_record: false, fields: vec![field] };
        Self { descr: format!("'{}{}'", if scalar.size == 1 { '|' } else { '<' }, code(scalar)), shape, item }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let entries = Literal::parse_dictionary(text).ok_or(DAMAGED)?;
        let entry = |key: &str| entries.iter().find(|entry| entry.key == key).ok_or(DAMAGED);
        let (descr, shape) = (entry("descr")?, sizes(&entry("shape")?.value).ok_or(DAMAGED)?);
        // With one long side, the two orders are the same.
        if entry("fortran_order")?.value != Literal::Flag(false) && shape.iter().filter(|&&size| size > 1).count() > 1 {
            return Err("it is in Fortran order: save numpy.ascontiguousarray of it".into());
        }
        Ok(Self { descr: descr.text.into(), shape, item: Item::of(&descr.value)? })
    }

    /// The start of a file with this data.
    pub fn encode(&self, data: &[u8]) -> Vec<u8> {
        // NumPy would show any count or label that a kernel has written there as `True`.
        let has_outgrown_booleans = self.descr.get(1..4) == Some("|b1") && data.iter().any(|&byte| byte > 1);
        let descr = if has_outgrown_booleans { "'|u1'" } else { &self.descr };
        let shape: String = self.shape.iter().map(|size| format!("{size},")).collect();
        let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape}), }}");
        // Every reader knows version 1, but it has only Latin-1, and two bytes for the length.
        let (version, width, mut text) = match text.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>() {
            Ok(latin) if latin.len() < 60_000 => (1, 2, latin),
            _ => (3, 4, text.into_bytes()),
        };
        let before = MAGIC.len() + 2 + width;
        text.resize((before + text.len() + 1).next_multiple_of(ALIGNMENT) - before - 1, b' ');
        text.push(b'\n');
        [MAGIC, &[version, 0], &text.len().to_le_bytes()[..width], &text].concat()
    }
}

pub fn decode(file: &[u8]) -> Result<(Header, &[u8]), String> {
    let (version, length, rest) = match file.strip_prefix(MAGIC).ok_or("it is not a .npy file")? {
        [1, 0, a, b, rest @ ..] => (1, u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [version @ (2 | 3), 0, a, b, c, d, rest @ ..] => (*version, u32::from_le_bytes([*a, *b, *c, *d]), rest),
        [major, minor, _, _, _, _, ..] => return Err(format!("version {major}.{minor} of the format is not known")),
        _ => return Err(DAMAGED.into()),
    };
    let (text, data) = rest.split_at_checked(length as usize).ok_or(DAMAGED)?;
    let text = match version {
        3 => String::from_utf8(text.into()).map_err(|_| DAMAGED)?,
        _ => text.iter().copied().map(char::from).collect(),
    };
    let header = Header::parse(&text)?;
    if product(&header.shape).and_then(|items| items.checked_mul(header.item.size)) != Some(data.len()) {
        return Err(format!("its {} bytes do not match its shape {:?}", data.len(), header.shape));
    }
    Ok((header, data))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, order: &str, shape: &str, bytes: usize) -> Vec<u8> {
        let text = format!("{:117}\n", format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}"));
        let text = Vec::from_iter(text.chars().map(|c| c as u8));
        [b"\x93NUMPY\x01\x00", &[text.len() as u8, 0][..], &text, &vec![1; bytes]].concat()
    }

    #[test]
    fn a_file_keeps_its_type_and_shape() {
        for (descr, shape, bytes) in [
            ("'<f4'", "(2,3,)", 24),
            ("'<c16'", "()", 16),
            ("'|b1'", "(2,)", 2),
            ("[('shape', '<i4'), ('y', '|u1', (4,))]", "(2,)", 16),
            ("[('größe', '<i4'), (\"'>']\", '>i1')]", "(2,)", 10),
        ] {
            let file = file(descr, "False", shape, bytes);
            let (header, data) = decode(&file).unwrap();
            assert_eq!((data.len(), [&header.encode(data), data].concat()), (bytes, file.clone()));
        }
    }

    #[test]
    fn what_version_1_or_a_boolean_cannot_hold_is_saved_in_another_way() {
        let greek = Header::parse("{'descr': [('α', '<i4')], 'fortran_order': False, 'shape': ()}").unwrap();
        let saved = [greek.encode(&[]), vec![0; 4]].concat();
        assert_eq!((saved[6], decode(&saved).unwrap().0), (3, greek));
        let flags = decode(&file("'|b1'", "False", "(2,)", 2)).unwrap().0;
        assert_eq!(flags.encode(&[0, 2]), file("'|u1'", "False", "(2,)", 0));
    }

    #[test]
    fn other_writers_spellings_are_read() {
        let header = Header::parse("{\"shape\":(3L, 1L),\"fortran_order\" : True,\"descr\":\"<i2\"}").unwrap();
        assert_eq!((header.shape, header.item), (vec![3, 1], Header::new(Scalar::ALL[2], vec![]).item));
    }

    #[test]
    fn nested_records_are_flattened() {
        let descr = "[(('t','a'),'|i1'),('','|V3'),('b',[('c','<c8'),('d','<u2',(2,))],(2,))]";
        let item = decode(&file(descr, "False", "()", 28)).unwrap().0.item;
        let fields: Vec<_> = item.fields.iter().map(|it| (&*it.name, it.offset, it.scalar.name, it.count)).collect();
        let [c, d] = [("c", "float"), ("d", "ushort")].map(|(name, scalar)| move |offset| (name, offset, scalar, 2));
        assert_eq!(fields, [("a", 0, "char", 1), c(4), d(12), c(16), d(24)]);
    }

    #[test]
    fn what_a_kernel_would_misread_is_refused() {
        let reason = |descr, order, bytes| decode(&file(descr, order, "(2, 2)", bytes)).unwrap_err();
        assert!(reason("'>i2'", "False", 8).contains("big-endian"));
        assert!(reason("[('a', '>i2')]", "False", 8).contains("big-endian"));
        assert!(reason("'<i2'", "True", 8).contains("Fortran"));
        assert!(
            ["'|O'", "[('a', '<U1')]", "'<M8[s]'"].iter().all(|it| reason(it, "False", 8).contains("no type like"))
        );
        assert!(reason("[('a', '<i2')]", "False", 4).contains("do not match"));
        let whole = file("'<i2'", "False", "(2, 2)", 8);
        assert!((0..whole.len()).all(|length| decode(&whole[..length]).is_err()));
    }
}

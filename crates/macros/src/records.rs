//! Rust's types for a unit's structs and unions.
//!
//! All padding is spelt out as fields. So each member has the offset that the front end gave it, and a type is `Pod`.

use heck::ToUpperCamelCase;
use lanecl_frontend::Scalar;
use lanecl_frontend::outline::{Layout, Member, Record};

use crate::names::Names;

/// The names and shapes are those of the user's kernels, not all of which a program uses.
pub const ALLOW: &str = "#[allow(dead_code, non_snake_case, non_camel_case_types, clippy::all, clippy::pedantic)]";

pub struct Types<'a> {
    records: &'a [Record],
    names: Vec<String>,
    /// For each record so far: its alignment in Rust, and whether that or a member's comes from `repr(align)`.
    alignments: Vec<(u64, bool)>,
}

/// A scalar's type in Rust, and its size.
fn scalar(scalar: Scalar) -> (&'static str, u64) {
    match scalar {
        Scalar::Char => ("i8", 1),
        Scalar::Bool | Scalar::UChar => ("u8", 1),
        Scalar::Short => ("i16", 2),
        Scalar::UShort => ("u16", 2),
        Scalar::Int => ("i32", 4),
        Scalar::UInt => ("u32", 4),
        Scalar::Long => ("i64", 8),
        Scalar::ULong => ("u64", 8),
        Scalar::Half => ("::lanecl::f16", 2),
        Scalar::Float => ("f32", 4),
        Scalar::Double => ("f64", 8),
    }
}

impl<'a> Types<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let mut taken = Names::new(&["Kernels"]);
        let name = |record: &Record| {
            let name = record.name.as_deref().unwrap_or("unnamed");
            taken.claim(&name.strip_suffix("_t").unwrap_or(name).to_upper_camel_case())
        };
        let mut types = Self { records, names: records.iter().map(name).collect(), alignments: Vec::new() };
        for record in records {
            let members = record.members.iter().filter(|_| !record.is_union).map(|it| types.alignment(&it.layout));
            let (natural, has_attribute) = members.fold((1, false), |all, own| (all.0.max(own.0), all.1 || own.1));
            let align = u64::from(record.align);
            types.alignments.push(if types.is_packed(record) {
                (1, false)
            } else {
                (align, has_attribute || align > natural)
            });
        }
        types
    }

    pub fn name(&self, layout: &Layout) -> String {
        match layout {
            Layout::Number(number, 1) => scalar(*number).0.into(),
            Layout::Number(number, lanes) => {
                format!("::lanecl::vector::{}{lanes}", number.name().to_upper_camel_case())
            }
            Layout::Array(element, length) => format!("[{}; {length}]", self.name(element)),
            Layout::Record(index) => self.names[*index].clone(),
        }
    }

    fn alignment(&self, layout: &Layout) -> (u64, bool) {
        match layout {
            Layout::Number(number, lanes) => (scalar(*number).1 * u64::from(*lanes).next_power_of_two(), *lanes > 1),
            Layout::Array(element, _) => self.alignment(element),
            Layout::Record(index) => self.alignments[*index],
        }
    }

    fn is_packed(&self, record: &Record) -> bool {
        let is_misaligned = |member: &Member| {
            !(member.offset | u64::from(record.align)).is_multiple_of(self.alignment(&member.layout).0)
        };
        !record.is_union && record.members.iter().any(is_misaligned)
    }

    /// Rust lets no packed type hold one with `repr(align)`. So there a vector is an array, and such a struct is bytes.
    fn unaligned_name(&self, layout: &Layout) -> String {
        match layout {
            Layout::Number(number, lanes @ 2..) => format!("[{}; {}]", scalar(*number).0, lanes.next_power_of_two()),
            Layout::Array(element, length) => format!("[{}; {length}]", self.unaligned_name(element)),
            Layout::Record(index) if self.alignments[*index].1 => format!("[u8; {}]", self.records[*index].size),
            _ => self.name(layout),
        }
    }

    pub fn definitions(&self) -> String {
        (0..self.records.len()).map(|index| self.definition(index)).collect()
    }

    fn definition(&self, index: usize) -> String {
        let (record, name, (align, has_attribute)) = (&self.records[index], &self.names[index], self.alignments[index]);
        let repr = match self.is_packed(record) {
            true => ", packed".into(),
            false if has_attribute => format!(", align({align})"),
            false => String::new(),
        };
        let (keyword, body) = if record.is_union {
            ("union", self.union(record, name))
        } else {
            ("struct", self.structure(record, name))
        };
        let (size, c_name) = (record.size, record.name.as_deref().unwrap_or("with no name"));
        format!(
            "#[doc = {doc:?}] {ALLOW} #[derive(Clone, Copy)] #[repr(C{repr})] pub struct {name} {body}
            const _: () = ::core::assert!(::core::mem::size_of::<{name}>() == {size});
            unsafe impl ::lanecl::__private::Zeroable for {name} {{}}
            unsafe impl ::lanecl::Pod for {name} {{}}
            impl ::core::default::Default for {name} {{
                fn default() -> Self {{ ::lanecl::__private::Zeroable::zeroed() }}
            }}",
            doc = format!("The {keyword} {c_name} of the kernels."),
        )
    }

    /// The fields, and what shows and compares them without the padding.
    fn structure(&self, record: &Record, name: &str) -> String {
        let (mut taken, is_packed, mut end) = (Names::new(&[]), self.is_packed(record), 0);
        let names =
            Vec::from_iter(record.members.iter().map(|it| taken.claim(it.name.as_deref().unwrap_or("unnamed"))));
        let mut padding = |from: u64, to: u64| match to - from {
            0 => String::new(),
            bytes => format!("#[doc(hidden)] pub {}: [u8; {bytes}],", taken.claim(&format!("_padding_{from}"))),
        };
        let (mut fields, mut shown, mut equal) = (String::new(), String::new(), String::new());
        for (Member { offset, size, layout, .. }, field) in record.members.iter().zip(names) {
            let ty = if is_packed { self.unaligned_name(layout) } else { self.name(layout) };
            fields += &format!("{} #[doc = \"At offset {offset}.\"] pub {field}: {ty},", padding(end, *offset));
            // The braces copy a field, to which a packed struct allows no reference.
            shown += &format!(".field({field:?}, &{{ self.{field} }})");
            equal += &format!(" && ({{ self.{field} }}) == ({{ other.{field} }})");
            end = offset + size;
        }
        format!("{{ {fields} {} }} {}", padding(end, record.size), traits(name, &shown, &equal))
    }

    /// Reading a field of Rust's unions is unsafe, so this is bytes with methods.
    fn union(&self, record: &Record, name: &str) -> String {
        let mut taken = Names::new(&[]);
        let methods = |Member { name, size, layout, .. }: &Member| {
            let (getter, ty) = (taken.claim(name.as_deref().unwrap_or("unnamed")), self.name(layout));
            let setter = taken.claim(&format!("set_{}", name.as_deref().unwrap_or("unnamed")));
            format!(
                "#[doc = \"The bytes as this member.\"]
                pub fn {getter}(&self) -> {ty} {{ ::lanecl::__private::pod_read_unaligned(&self.0[..{size}]) }}
                #[doc = \"Sets the bytes of this member.\"]
                pub fn {setter}(&mut self, value: {ty}) {{
                    self.0[..{size}].copy_from_slice(::lanecl::__private::bytes_of(&value));
                }}"
            )
        };
        let methods: String = record.members.iter().map(methods).collect();
        let traits = traits(name, ".field(\"bytes\", &self.0)", " && self.0 == other.0");
        format!("([u8; {}]); {ALLOW} impl {name} {{ {methods} }} {traits}", record.size)
    }
}

fn traits(name: &str, shown: &str, equal: &str) -> String {
    format!(
        "impl ::core::fmt::Debug for {name} {{
            fn fmt(&self, out: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
                out.debug_struct({name:?}){shown}.finish()
            }}
        }}
        #[allow(unused)] {ALLOW} impl ::core::cmp::PartialEq for {name} {{
            fn eq(&self, other: &Self) -> bool {{ true {equal} }}
        }}"
    )
}

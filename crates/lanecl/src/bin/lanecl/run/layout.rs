//! Whether a kernel would find the numbers of a NumPy array where it looks for them, and in the types that it expects.

use lanecl_runtime::{ArgElement, ElementClass, KernelArg};

use super::element::{Class, Element};
use super::npy::{Field, Header, Item};

/// What one element of an argument is made of.
pub struct Layout {
    size: usize,
    members: Vec<Member>,
}

/// Scalars or vectors in a row.
struct Member {
    /// Empty for a whole element, and in SPIR-V.
    name: String,
    offset: usize,
    size: usize,
    /// `None` for what anything may stand for: a union, a pointer or a `bool`.
    element: Option<Element>,
    has_sign: bool,
}

impl Member {
    fn new(name: &str, offset: u64, element: ArgElement, count: u64) -> Self {
        let (offset, size) = (offset as usize, (element.size * count) as usize);
        let has_sign = element.class != ElementClass::Signless;
        Self { name: name.into(), offset, size, element: Element::declared(element), has_sign }
    }

    /// The offsets of its numbers, without the padding of vectors of 3.
    fn numbers(&self, element: Element) -> impl Iterator<Item = usize> {
        let slots =
            (0..self.size / element.scalar.size).filter(move |slot| slot % element.stored_lanes() < element.lanes);
        slots.map(move |slot| self.offset + slot * element.scalar.size)
    }

    fn check(&self, element: Element, field: &Field) -> Result<(), String> {
        let (given, wanted) = (field.scalar, element.scalar);
        let classes_agree = match self.has_sign && field.has_sign {
            true => given.class == wanted.class,
            false => (given.class == Class::Float) == (wanted.class == Class::Float),
        };
        if classes_agree && given.size == wanted.size {
            return Ok(());
        }
        let holder = if field.name.is_empty() { "it".into() } else { format!("its field '{}'", field.name) };
        let purpose = if self.name.is_empty() { String::new() } else { format!(", for the member '{}'", self.name) };
        Err(format!("{holder} holds {}, not {}{purpose}", given.name, wanted.name))
    }
}

impl Layout {
    pub fn of_numbers(element: Element, has_sign: bool) -> Self {
        let whole = Member { name: String::new(), offset: 0, size: element.size(), element: Some(element), has_sign };
        Self { size: element.size(), members: vec![whole] }
    }

    /// For a parameter whose elements are not numbers. `None` if not even their size is known.
    pub fn of_struct(parameter: &KernelArg) -> Option<Self> {
        let members = parameter.members.iter().map(|it| Member::new(&it.name, it.offset, it.element, it.count));
        Some(Self {
            size: parameter.element.filter(|element| element.size > 0)?.size as usize,
            members: members.collect(),
        })
    }

    fn numeric(&self) -> impl Iterator<Item = (&Member, Element)> {
        self.members.iter().filter_map(|member| Some((member, member.element?)))
    }

    pub fn check(&self, Header { item, shape, .. }: &Header) -> Result<(), String> {
        if item.is_record { self.check_records(item) } else { self.check_numbers(&item.fields[0], shape) }
    }

    fn check_numbers(&self, field: &Field, shape: &[usize]) -> Result<(), String> {
        self.numeric().try_for_each(|(member, element)| member.check(element, field))?;
        if !self.size.is_multiple_of(field.scalar.size) {
            return Err(format!("it holds {}, and an element has {} bytes", field.scalar.name, self.size));
        }
        // The numbers in an element, with its padding and without.
        let stored = self.size / field.scalar.size;
        let used = |member: &Member| match member.element {
            Some(element) => member.size / element.size() * element.lanes,
            None => member.size / field.scalar.size,
        };
        let used: usize = self.members.iter().map(used).sum();
        let sides: Vec<_> = shape.iter().chain([&field.count]).copied().filter(|&side| side != 1).collect();
        let ends_in_one = (0..=sides.len()).any(|first| sides[first..].iter().product::<usize>() == stored);
        // A row may hold several, unless they could as well be elements that lack their padding.
        let is_whole = |row: &usize| row.is_multiple_of(stored) && (used == stored || !row.is_multiple_of(used));
        if sides.contains(&0) || ends_in_one || sides.last().is_some_and(is_whole) {
            return Ok(());
        }
        let padding = if (1..stored).contains(&used) { " with its padding" } else { "" };
        Err(format!("an element takes {stored} numbers{padding}, so its shape should be (N, {stored}), not {shape:?}"))
    }

    fn check_records(&self, item: &Item) -> Result<(), String> {
        let is_scalar = matches!(&self.members[..], [Member { element: Some(it), .. }] if it.scalar.size == self.size);
        if item.size != self.size && !(is_scalar && item.size.is_multiple_of(self.size)) {
            let advice = "align=True makes a dtype's padding that of C, but for vectors";
            return Err(format!(
                "its records have {} bytes, and the kernel's type has {} ({advice})",
                item.size, self.size
            ));
        }
        for start in (0..item.size).step_by(self.size) {
            for (member, element) in self.numeric() {
                member
                    .numbers(element)
                    .try_for_each(|offset| self.check_number(member, element, start + offset, item))?;
            }
        }
        Ok(())
    }

    fn check_number(&self, member: &Member, element: Element, offset: usize, item: &Item) -> Result<(), String> {
        let starts_here = |field: &&Field| {
            let into = offset - field.offset;
            into.is_multiple_of(field.scalar.size) && into / field.scalar.size < field.count
        };
        let field =
            item.fields[..item.fields.partition_point(|field| field.offset <= offset)].last().filter(starts_here);
        let field = field.ok_or_else(|| format!("its records have no {} at offset {offset}", element.scalar.name))?;
        member.check(element, field)?;
        // Names need not agree, but the same names in another order are a mistake.
        let is_swapped = offset == member.offset
            && field.name != member.name
            && self.members.iter().any(|other| other.name == field.name)
            && item.fields.iter().any(|other| other.name == member.name);
        match is_swapped {
            true => Err(format!("its field '{}' is where the struct has '{}'", field.name, member.name)),
            false => Ok(()),
        }
    }
}

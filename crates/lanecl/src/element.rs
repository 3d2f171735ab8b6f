//! Whether a Rust type suits a kernel's.

use std::any::{TypeId, type_name};

use lanecl_runtime::{ArgElement, ElementClass, Result, ensure};

use crate::{Pod, f16};

/// OpenCL C's scalars: the class, the size, the name, and the Rust type to pass.
const SCALARS: [(ElementClass, u64, &str, &str); 15] = [
    (ElementClass::Signed, 1, "char", "i8"),
    (ElementClass::Signed, 2, "short", "i16"),
    (ElementClass::Signed, 4, "int", "i32"),
    (ElementClass::Signed, 8, "long", "i64"),
    (ElementClass::Unsigned, 1, "uchar", "u8"),
    (ElementClass::Unsigned, 2, "ushort", "u16"),
    (ElementClass::Unsigned, 4, "uint", "u32"),
    (ElementClass::Unsigned, 8, "ulong", "u64"),
    (ElementClass::Signless, 1, "char", "i8 or u8"),
    (ElementClass::Signless, 2, "short", "i16 or u16"),
    (ElementClass::Signless, 4, "int", "i32 or u32"),
    (ElementClass::Signless, 8, "long", "i64 or u64"),
    (ElementClass::Float, 2, "half", "f16"),
    (ElementClass::Float, 4, "float", "f32"),
    (ElementClass::Float, 8, "double", "f64"),
];

/// What is known of a Rust type.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) name: &'static str,
    size: u64,
    /// The class and size of a number, or of the numbers in an array that is as long as a vector.
    scalar: Option<(ElementClass, u64)>,
}

/// Whether `T` is `S` or a vector of it. The compiler reduces this to a constant.
fn is_made_of<T: Pod, S: Pod>() -> bool {
    let id = TypeId::of::<T>();
    id == TypeId::of::<S>()
        || id == TypeId::of::<[S; 2]>()
        || id == TypeId::of::<[S; 3]>()
        || id == TypeId::of::<[S; 4]>()
        || id == TypeId::of::<[S; 8]>()
        || id == TypeId::of::<[S; 16]>()
}

impl Element {
    pub(crate) fn of<T: Pod>() -> Self {
        let mut scalar = None;
        macro_rules! classify {
            ($($class:ident: $($number:ty)*;)*) => {$($(
                if is_made_of::<T, $number>() {
                    scalar = Some((ElementClass::$class, size_of::<$number>() as u64));
                }
            )*)*};
        }
        classify! { Signed: i8 i16 i32 i64 isize; Unsigned: u8 u16 u32 u64 usize; Float: f16 f32 f64; }
        let scalar = scalar.or_else(|| crate::vector::component_of(TypeId::of::<T>()));
        Self { name: type_name::<T>(), size: size_of::<T>() as u64, scalar }
    }

    /// Checks that this can stand for `wanted`. In an array, scalars may stand for vectors, and vectors for scalars.
    pub(crate) fn check(self, wanted: ArgElement, in_array: bool) -> Result<()> {
        let ArgElement { class, size, lanes } = wanted;
        let slots = u64::from(lanes).next_power_of_two();
        let fits = match self.scalar.filter(|_| class != ElementClass::Other) {
            Some((own_class, own_size)) => {
                let is_flat = self.size == own_size || lanes == 1;
                own_size == size / slots
                    && holds(own_class, class, own_size)
                    && (self.size == size || in_array && is_flat)
            }
            None => self.size == size,
        };
        ensure!(fits, InvalidArgValue, "it takes {}, not {}", describe(wanted, slots), self.described(wanted));
        Ok(())
    }

    fn described(self, wanted: ArgElement) -> String {
        let goes_by_size = self.scalar.is_none() || wanted.class == ElementClass::Other;
        if goes_by_size { format!("{} of {} bytes", self.name, self.size) } else { self.name.into() }
    }
}

fn holds(given: ElementClass, wanted: ElementClass, size: u64) -> bool {
    match wanted {
        ElementClass::Signless => given != ElementClass::Float,
        // The bits of a `half` will do.
        ElementClass::Float if size == 2 => matches!(given, ElementClass::Float | ElementClass::Unsigned),
        _ => given == wanted,
    }
}

/// The kernel's type, and the Rust type that suits it.
fn describe(ArgElement { class, size, lanes }: ArgElement, slots: u64) -> String {
    match SCALARS.iter().find(|scalar| (scalar.0, scalar.1) == (class, size / slots)) {
        Some((.., name, rust)) if lanes == 1 => format!("{name}, which is {rust}"),
        Some((.., name, rust)) => format!("{name}{lanes}, which is [{rust}; {slots}]"),
        None => format!("a type of {size} bytes"),
    }
}

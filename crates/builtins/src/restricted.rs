//! The library as a device with fewer features has it.

use lanecl_frontend::{Access, Base, ImageKind, Library, Scalar, Signature, Standard, Widths};

use crate::Builtins;

/// Liberties that some compilers take. They count as features.
pub mod liberty {
    /// `atomic_add` and its kin also take `long`, as `atom_add` does.
    pub const WIDE_LEGACY_ATOMICS: &str = "atomic_add of long";
    /// The `native_*` and `half_*` functions also take `double`, so a call with an integer is ambiguous.
    pub const NATIVE_DOUBLES: &str = "native_sqrt of double";
    /// It knows the type of a pipe, and has none of the functions.
    pub const PIPE_TYPES_ONLY: &str = "pipes without functions";
    /// OpenCL C 1.2 has `get_global_linear_id` and its kin.
    pub const EARLY_LINEAR_IDS: &str = "linear ids in 1.2";
}

const SUB_GROUPS: &str = "cl_khr_subgroups";
const PIPES: &str = "__opencl_c_pipes";
const BALLOT: &str = "cl_khr_subgroup_ballot";
const VOTE: &str = "cl_khr_subgroup_non_uniform_vote";
const ROTATE: &str = "cl_khr_subgroup_rotate";
const RELATIVE: &str = "cl_khr_subgroup_shuffle_relative";
const COLLECTIVES: &str = "__opencl_c_work_group_collective_functions";
const MIPMAPS: &str = "cl_khr_mipmap_image";
const DOT: &str = "cl_khr_integer_dot_product";
const DEPTH: &str = "cl_khr_depth_images";
const LONG_ATOMICS: &str = "cl_khr_int64_base_atomics";
const SEQ_CST: &str = "__opencl_c_atomic_order_seq_cst";
const DEVICE_SCOPE: &str = "__opencl_c_atomic_scope_device";
const ALL_DEVICES: &str = "__opencl_c_atomic_scope_all_devices";

/// How a name starts, and the feature that it needs. The first that fits counts.
const NEEDS: &[(&str, &str)] = &[
    ("intel_sub_group_", "cl_intel_subgroups"),
    ("intel_convert_", "cl_intel_bfloat16_conversions"),
    ("async_work_group_copy_", "cl_khr_extended_async_copies"),
    ("clock_read_", "cl_khr_kernel_clock"),
    ("get_image_num_mip_levels", MIPMAPS),
    ("sub_group_elect", VOTE),
    ("sub_group_non_uniform_all", VOTE),
    ("sub_group_non_uniform_any", VOTE),
    ("sub_group_non_uniform_broadcast", BALLOT),
    ("sub_group_non_uniform_", "cl_khr_subgroup_non_uniform_arithmetic"),
    ("sub_group_broadcast_first", BALLOT),
    ("sub_group_ballot", BALLOT),
    ("sub_group_inverse_ballot", BALLOT),
    ("get_sub_group_eq_", BALLOT),
    ("get_sub_group_g", BALLOT),
    ("get_sub_group_le_", BALLOT),
    ("get_sub_group_lt_", BALLOT),
    ("sub_group_rotate", ROTATE),
    ("sub_group_clustered_rotate", ROTATE),
    ("sub_group_clustered_", "cl_khr_subgroup_clustered_reduce"),
    ("sub_group_shuffle_up", RELATIVE),
    ("sub_group_shuffle_down", RELATIVE),
    ("sub_group_shuffle", "cl_khr_subgroup_shuffle"),
    ("work_group_a", COLLECTIVES),
    ("work_group_broadcast", COLLECTIVES),
    ("work_group_reduce_", COLLECTIVES),
    ("work_group_scan_", COLLECTIVES),
    ("bit_reverse", "cl_khr_extended_bit_ops"),
    ("bitfield_", "cl_khr_extended_bit_ops"),
    ("dot_", DOT),
    ("image2d_depth_t", DEPTH),
    ("image2d_array_depth_t", DEPTH),
    ("image", "__opencl_c_images"),
    ("atomic_long", LONG_ATOMICS),
    ("atomic_ulong", LONG_ATOMICS),
    ("atomic_half", "cl_ext_float_atomics"),
    ("memory_order_seq_cst", SEQ_CST),
    ("memory_scope_device", DEVICE_SCOPE),
    ("memory_scope_all_devices", ALL_DEVICES),
    ("memory_scope_all_svm_devices", DEVICE_SCOPE),
    ("get_fence", "__opencl_c_generic_address_space"),
];

pub struct Restricted<'a> {
    /// Whether the device's compiler has an extension, a feature or a [`liberty`].
    pub has: &'a dyn Fn(&str) -> bool,
    pub standard: Standard,
}

impl Restricted<'_> {
    fn has(&self, feature: &str) -> bool {
        let ways = [SUB_GROUPS, "__opencl_c_subgroups", "cl_intel_subgroups"];
        match feature {
            SUB_GROUPS => ways.into_iter().any(self.has),
            PIPES => (self.has)(PIPES) && !(self.has)(liberty::PIPE_TYPES_ONLY),
            _ => (self.has)(feature),
        }
    }

    fn lacked_version(&self, name: &str) -> Option<&'static str> {
        let is_linear = name.ends_with("_linear_id") || name == "get_enqueued_local_size";
        let is_later = name == "ctz" || (name.starts_with("work_group_") && name != "work_group_barrier");
        let needs_2_0 = is_later || (is_linear || name == "work_group_barrier") && !self.has(liberty::EARLY_LINEAR_IDS);
        match self.standard {
            Standard::Cl10 | Standard::Cl11 if name == "popcount" => Some("-cl-std=CL1.2 or later"),
            standard => (needs_2_0 && standard < Standard::Cl20).then_some("-cl-std=CL2.0 or later"),
        }
    }

    fn allows(&self, name: &str, signature: &Signature) -> bool {
        let Some(first) = signature.params.first().map(|param| param.base) else { return true };
        let is_implicit = !(name.ends_with("_explicit") || name == "atomic_init");
        match first {
            Base::Atomic(_) | Base::AtomicFlag if is_implicit && !(self.has(SEQ_CST) && self.has(DEVICE_SCOPE)) => {
                false
            }
            Base::Atomic(scalar) if scalar >= Scalar::Half && name.starts_with("atomic_fetch_") => {
                let bits = 16 << (scalar as u32 - Scalar::Half as u32);
                let family = if name.contains("_min") || name.contains("_max") { "min_max" } else { "add" };
                let feature = |space| format!("__opencl_c_ext_fp{bits}_{space}_atomic_{family}");
                self.has(&feature("global")) || self.has(&feature("local"))
            }
            Base::Number(Scalar::Long | Scalar::ULong, _) if name.starts_with("atom_") => self.has(LONG_ATOMICS),
            Base::Number(Scalar::Long | Scalar::ULong, _) if name.starts_with("atomic_") => {
                self.has(liberty::WIDE_LEGACY_ATOMICS)
            }
            Base::Image(..) if name.starts_with("read_image") && signature.params.len() > 3 => self.has(MIPMAPS),
            Base::Image(..) if name.starts_with("write_image") && signature.params.len() > 3 => {
                self.has("cl_khr_mipmap_image_writes")
            }
            _ if name.starts_with("intel_sub_group_block_") => {
                let kinds = [("_uc", "char"), ("_us", "short"), ("_ul", "long")];
                kinds.iter().all(|(suffix, ty)| !name.contains(suffix) || self.has(&format!("cl_intel_subgroups_{ty}")))
            }
            Base::Number(scalar, _) if name == "dot" => scalar >= Scalar::Half || self.has(DOT),
            Base::Image(ImageKind::D3, Access::WriteOnly | Access::ReadWrite) if name.starts_with("write_") => {
                self.has("cl_khr_3d_image_writes") || self.has("__opencl_c_3d_image_writes")
            }
            _ => true,
        }
    }

    /// Those of the precise function, where a `native_*` or `half_*` one also takes `double`.
    fn double_overloads(&self, name: &str) -> impl Iterator<Item = Signature> {
        let precise = name.strip_prefix("native_").or(name.strip_prefix("half_"));
        let all = precise.filter(|_| self.has(liberty::NATIVE_DOUBLES)).map(|name| Builtins.overloads(name));
        let doubles = all.into_iter().flatten().filter(|it| it.result.base == Base::Number(Scalar::Double, 1));
        doubles.map(|signature| Signature { widths: Widths::Declared, ..signature })
    }
}

impl Library for Restricted<'_> {
    fn overloads(&self, name: &str) -> Vec<Signature> {
        let mut all = if self.missing(name).is_some() { Vec::new() } else { Builtins.overloads(name) };
        all.retain(|signature| self.allows(name, signature));
        if !all.is_empty() {
            all.extend(self.double_overloads(name));
        }
        all
    }

    fn missing(&self, name: &str) -> Option<&'static str> {
        let listed = NEEDS.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, feature)| feature);
        let general = match name {
            _ if name.ends_with("_pipe") || name.starts_with("get_pipe_") => Some(PIPES),
            _ if name.starts_with("work_group_")
                && ["_mul", "_and", "_or", "_xor"].iter().any(|end| name.ends_with(end)) =>
            {
                Some("cl_khr_work_group_uniform_arithmetic")
            }
            _ if name.contains("sub_group") => Some(SUB_GROUPS),
            _ => None,
        };
        let lacked = general.into_iter().chain(listed).rfind(|feature| !self.has(feature));
        lacked.or_else(|| self.lacked_version(name))
    }
}

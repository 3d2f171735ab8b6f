//! Where a vendor's driver differs from what its queries say. Each entry was observed on real hardware, and
//! `crates/lanecl/tests/devices` has programs that show it.

use lanecl_builtins::liberty;
use lanecl_frontend::Rules;

use super::Limit;

#[derive(Debug, PartialEq, Eq)]
pub struct Vendor {
    pub rules: Rules,
    /// What its compiler and its API accept, though the device does not advertise it.
    pub hidden_features: &'static [&'static str],
    /// The `-cl-std` of a build that names none, and all that there are. `None` for what the queries imply.
    pub default_standard: Option<&'static str>,
    pub standards: Option<&'static [&'static str]>,
    /// All its build options, with `*` for any end. `None` for ours.
    pub options: Option<&'static str>,
    /// What its compiler defines, which sends programs down their paths for it.
    pub macros: &'static [&'static str],
    pub ignored_limits: &'static [Limit],
    /// A kernel's own local variables may take this much, whatever the query says.
    pub static_local_bytes: Option<u64>,
    /// The local memory that a launch with local arguments loses.
    pub reserved_local_bytes: u64,
    /// The most private memory of a work-item, and for how many work-items of each compute unit it is set aside.
    pub private_bytes: Option<(u64, u64)>,
    /// What every kernel gives as its largest work-group, though larger ones run.
    pub kernel_group_size: Option<u64>,
    /// Whether a launch of a kernel with a required size must give its local size.
    pub needs_local_size: bool,
    pub has_host_timer: bool,
    /// The `cl_channel_order`s that it lacks and we have.
    pub missing_orders: &'static [u32],
}

impl Vendor {
    /// One that does what the specification and its queries say.
    const PLAIN: Self = Self {
        rules: Rules { is_strict: true, is_old_clang: false, declares_implicitly: false, has_flat_arguments: false },
        hidden_features: &[],
        default_standard: None,
        standards: None,
        options: None,
        macros: &[],
        ignored_limits: &[],
        static_local_bytes: None,
        reserved_local_bytes: 0,
        private_bytes: None,
        kernel_group_size: None,
        needs_local_size: false,
        has_host_timer: true,
        missing_orders: &[],
    };

    /// Driver 580, on an H100 and an H200.
    const NVIDIA: Self = Self {
        rules: Rules { is_strict: true, is_old_clang: true, declares_implicitly: true, has_flat_arguments: true },
        hidden_features: &[
            "cl_khr_fp16",
            "cl_khr_depth_images",
            "cl_khr_image2d_from_buffer",
            "__opencl_c_atomic_order_acq_rel",
            "__opencl_c_atomic_order_seq_cst",
            "__opencl_c_atomic_scope_device",
            "__opencl_c_generic_address_space",
            "__opencl_c_pipes",
            "__opencl_c_program_scope_global_variables",
            "__opencl_c_read_write_images",
            "__opencl_c_work_group_collective_functions",
            liberty::EARLY_LINEAR_IDS,
            liberty::NATIVE_DOUBLES,
            liberty::PIPE_TYPES_ONLY,
            liberty::WIDE_LEGACY_ATOMICS,
        ],
        default_standard: Some("CL3.0"),
        standards: Some(&["CL1.1", "CL1.2", "CL2.0", "CL3.0"]),
        options: Some(
            "-cl-std=* -g -w -Werror -cl-strict-aliasing -cl-opt-disable -cl-mad-enable -cl-no-signed-zeros \
            -cl-kernel-arg-info -cl-single-precision-constant -cl-denorms-are-zero -cl-finite-math-only \
            -cl-fp32-correctly-rounded-divide-sqrt -cl-unsafe-math-optimizations -cl-fast-relaxed-math -cl-nv-verbose \
            -cl-nv-maxrregcount* -cl-nv-opt-level=* -cl-nv-arch -cl-nv-cstd=* -nv-*",
        ),
        macros: &["__NV_CL_C_VERSION=300", "__NVPTX__", "__clang__", "__clang_major__=7"],
        ignored_limits: &[
            Limit::BaseAlignmentBits,
            Limit::ConstantArguments,
            Limit::GlobalVariableBytes,
            Limit::ImageArraySize,
            Limit::ImagePitchAlignment,
            Limit::Pipes,
            Limit::ReadWriteImages,
            Limit::WriteImages,
        ],
        static_local_bytes: Some(0x38c00),
        reserved_local_bytes: 4,
        private_bytes: Some((512 << 10, 2048)),
        kernel_group_size: Some(256),
        needs_local_size: true,
        has_host_timer: false,
        missing_orders: &[0x10C2, 0x10C3],
    };

    /// Other drivers for NVIDIA's hardware, such as Mesa's, give another version.
    pub(super) fn of(name: &str, version: &str) -> &'static Self {
        if name.contains("NVIDIA") && version.contains("CUDA") { &Self::NVIDIA } else { &Self::PLAIN }
    }

    /// The first of these options that it does not know.
    pub fn unknown_option<'a>(&self, flags: &'a [String]) -> Option<&'a String> {
        let known = self.options?;
        let fits = |flag: &str, own: &str| own.strip_suffix('*').map_or(own == flag, |start| flag.starts_with(start));
        flags.iter().find(|flag| flag.starts_with('-') && !known.split(' ').any(|own| fits(flag, own)))
    }
}

//! What the settings change in how a unit is read.

use lanecl_builtins::{Builtins, Restricted};
use lanecl_frontend::spirv::Spirv;
use lanecl_frontend::{Library, Options, Standard};

use crate::{Code, Config, Context, Emulation, Error, Result, Settings, bail, ensure, host, recording};

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) device: Emulation,
    pub(super) keeps_lines: bool,
    debug: Option<bool>,
}

impl Dialect {
    pub(super) fn new(context: &Context, config: &Config) -> Self {
        let Settings { emulation, debug, .. } = *context.settings();
        Self { device: emulation, keeps_lines: config.checks.any() || recording::is_wanted(), debug }
    }

    /// Whether a unit with these options is built for a debugger.
    pub(super) fn describes(&self, options: &Options) -> bool {
        self.debug.unwrap_or_else(|| options.debug && host::is_traced())
    }

    /// A binary has passed the rules of the device that it was built for, and must open on any.
    pub(super) fn for_binary(self) -> Self {
        Self { device: Emulation { like: None, ..self.device }, ..self }
    }

    /// The options with which our compiler reads a source as the device's would, so that a binary needs no description.
    /// `invalid` is the code for those that the device refuses.
    pub(super) fn options(&self, text: &str, invalid: Code) -> Result<String> {
        let Some(device) = self.device.like else { return Ok(text.into()) };
        let (vendor, refuse) = (device.vendor, |reason: String| Error::new(invalid, reason));
        let flags = Options::flags(text).map_err(|reason| refuse(reason.to_string()))?;
        let lacks_rounding = !self.device.has_flag("SINGLE_FP_CONFIG", "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT");
        let rounding = flags.iter().find(|flag| lacks_rounding && *flag == "-cl-fp32-correctly-rounded-divide-sqrt");
        if let Some(flag) = vendor.unknown_option(&flags).or(rounding) {
            return Err(refuse(format!("the device's compiler does not take the option '{flag}'")));
        }
        let named = flags.iter().rev().find_map(|flag| flag.strip_prefix("-cl-std=")).map(str::to_uppercase);
        if let Some(named) = named.as_ref().filter(|named| !self.standards().contains(&named.as_str())) {
            return Err(refuse(format!("the device has no {named}, only {}", self.standards().join(", "))));
        }
        let standard = vendor
            .default_standard
            .filter(|name| named.is_none() && self.standards().contains(name))
            .map(|name| format!("-cl-std={name}"));
        let is_optional = named.as_deref() != Some("CL2.0");
        let private = is_optional && !self.device.accepts("__opencl_c_generic_address_space");
        let macros = vendor.macros.iter().filter(|_| self.device.impersonates).map(|it| format!("-D{it}"));
        let added = standard.into_iter().chain(private.then(|| Options::NO_GENERIC_SPACE.into())).chain(macros);
        Ok(Vec::from_iter(added.chain([text.into()])).join(" "))
    }

    fn standards(&self) -> Vec<&'static str> {
        let has_2 = self.device.like.is_some_and(|it| it.number("OPENCL_C_VERSION") >= Some(2) || it.version.0 == 2);
        let all = [
            ("CL1.0", (1, 0)),
            ("CL1.1", (1, 1)),
            ("CL1.2", (1, 2)),
            ("CL2.0", (2, 0)),
            ("CL3.0", (3, 0)),
            ("CL3.1", (3, 1)),
        ];
        // Drivers of version 3 take programs for 2.0 if they have what those use most.
        let takes_2 = has_2 || self.device.accepts("__opencl_c_generic_address_space");
        let implied = all.into_iter().filter(|&(_, since)| since <= self.device.version() && (since.0 != 2 || takes_2));
        let observed =
            self.device.vendor().and_then(|vendor| vendor.standards).filter(|_| self.device.version().0 >= 3);
        observed.map_or_else(|| implied.map(|(name, _)| name).collect(), Vec::from)
    }

    pub(super) fn with_library<T>(&self, standard: Standard, work: impl FnOnce(&dyn Library) -> T) -> T {
        match self.device.like {
            Some(_) => work(&Restricted { has: &|feature| self.device.accepts(feature), standard }),
            None => work(&Builtins),
        }
    }

    pub(super) fn check_spirv(&self, module: &Spirv) -> Result<()> {
        let lacked = module.capabilities().find_map(|number| Some((number, self.device.lacked_by_capability(number)?)));
        let fp64 =
            (module.needs_fp64() && !self.device.fp64).then_some((spirv::Capability::Float64 as u32, "cl_khr_fp64"));
        if let Some((Some(name), feature)) =
            fp64.or(lacked).map(|(number, it)| (spirv::Capability::from_u32(number), it))
        {
            bail!(BuildProgramFailure, "SPIR-V: {name:?} needs {feature}, which the device lacks");
        }
        let (major, minor) = module.version();
        let is_taken = self.device.like.is_none() || self.device.spirv_versions().any(|own| own == (major, minor));
        ensure!(is_taken, BuildProgramFailure, "the device does not take SPIR-V {major}.{minor}");
        Ok(())
    }
}

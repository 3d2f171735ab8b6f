//! Devices with other settings than the environment's.

use std::path::Path;
use std::time::Duration;

use lanecl_runtime::like::Description;
use lanecl_runtime::{self as rt, Emulation, Settings};

use crate::{Device, Kind, Result};

/// A description of a GPU that lanecl has. For any other, there is [`DeviceBuilder::like`].
///
/// Each of the GPUs also runs work-groups in a shuffled order, and has a time limit of 60 seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// The CPU as it is.
    Cpu,
    /// An H100, as measured: work-groups of up to 1,024, 48 KiB of local memory, and no sub-group functions.
    Nvidia,
    /// Sub-groups of 64, work-groups of up to 256, and 64 KiB of local memory.
    Amd,
    /// Sub-groups of 16, work-groups of up to 256, 32 KiB of local memory, and no `double`.
    Mobile,
}

/// Something that the specification allows and a GPU does, though a CPU would not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hazard {
    /// New memory that the program has not set holds garbage.
    Garbage,
    /// Division and the built-in functions are about as inexact as they may be.
    Precision,
    /// A command starts only when the host waits for it, or for one that depends on it.
    Late,
}

/// The settings of a new [`Device`]. Those that it leaves open come from the `LANECL_*` variables.
///
/// ```
/// use lanecl::{Device, Kind, Profile};
///
/// let device = Device::builder().profile(Profile::Mobile).checks(&[Kind::OutOfBounds, Kind::DataRace]).build();
/// let error = device.build("kernel void k(global double *x) {}").unwrap_err();
/// assert!(error.to_string().contains("cl_khr_fp64"));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DeviceBuilder {
    checks: Option<Vec<Kind>>,
    emulation: Option<Emulation>,
    hazards: Option<Vec<Hazard>>,
    impersonates: bool,
    time_limit: Option<Duration>,
}

impl Device {
    /// Opens the CPU, with the settings of the `LANECL_*` variables. Threads start when there is work for them.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Opens the CPU with every check on, so that a launch also fails on a data race, say, or an unset value.
    ///
    /// ```
    /// use lanecl::{Device, Kind, args};
    ///
    /// let program = Device::checked().build("kernel void last(global int *x) { *x = get_global_id(0); }")?;
    /// let error = program.kernel("last")?.launch(2, args![&mut [0]]).unwrap_err();
    /// assert_eq!(error.findings()[0].kind, Kind::DataRace);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn checked() -> Self {
        Self::builder().checks(Kind::ALL).build()
    }

    /// For a device with some of the checks, a GPU's limits, or a time limit.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::default()
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::new()
    }
}

impl DeviceBuilder {
    /// Looks for these kinds of fault in every launch, even an unchecked one. A safe launch always looks for
    /// [`Kind::OutOfBounds`] and [`Kind::Access`] as well, and under `lanecl check` every launch looks for that command's.
    pub fn checks(self, kinds: &[Kind]) -> Self {
        Self { checks: Some(kinds.into()), ..self }
    }

    /// Behaves like a kind of GPU.
    pub fn profile(self, profile: Profile) -> Self {
        let name = match profile {
            Profile::Cpu => "cpu",
            Profile::Nvidia => "nvidia",
            Profile::Amd => "amd",
            Profile::Mobile => "mobile",
        };
        Self { emulation: Emulation::profile(name), ..self }
    }

    /// Behaves like the first GPU in a file of what `clinfo` printed. `FILE:N` or `FILE:NAME` picks another device.
    ///
    /// ```
    /// let device = lanecl::Device::builder().like("devices/nvidia.clinfo");
    /// assert!(device.unwrap_err().to_string().contains("cannot read devices/nvidia.clinfo"));
    /// ```
    pub fn like(self, file: impl AsRef<Path>) -> Result<Self> {
        let all = Description::open(&file.as_ref().to_string_lossy());
        let all = all.map_err(|reason| crate::Error::new(rt::Error::new(rt::Code::InvalidValue, reason)))?;
        Ok(Self { emulation: Some(Emulation::like(all[0])), ..self })
    }

    /// Also takes the GPU's name, and defines the macros of its compiler.
    pub fn impersonate(self) -> Self {
        Self { impersonates: true, ..self }
    }

    /// Has these hazards, and no others.
    pub fn hazards(self, hazards: &[Hazard]) -> Self {
        Self { hazards: Some(hazards.into()), ..self }
    }

    /// Ends a launch that runs for longer than this with an error, whatever the profile's limit. Zero means no limit.
    ///
    /// ```
    /// use lanecl::{Device, args};
    ///
    /// let device = Device::builder().time_limit(std::time::Duration::from_millis(20)).build();
    /// let spin = device.build("kernel void spin(global volatile int *x) { while (*x == 0) {} }")?.kernel("spin")?;
    /// let error = spin.launch(1, args![&[0]]).unwrap_err();
    /// assert!(error.to_string().ends_with("kernel 'spin' was stopped at the time limit of 0.02 s"));
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Opens the device.
    pub fn build(self) -> Device {
        // Findings and timeouts come back as errors, so they are not printed too.
        let mut settings = Settings { quiet: true, ..*Settings::get() };
        if let Some(kinds) = &self.checks {
            settings.config.checks = settings.required_checks.union(kinds.iter().map(|kind| kind.inner()).collect());
        }
        let Emulation { hazards, impersonates, .. } = settings.emulation;
        if let Some(emulation) = self.emulation {
            (settings.config.sub_group_size, settings.emulation) = (None, emulation);
        }
        let inner = |hazard: Hazard| match hazard {
            Hazard::Garbage => rt::Hazard::Garbage,
            Hazard::Precision => rt::Hazard::Precision,
            Hazard::Late => rt::Hazard::Late,
        };
        settings.emulation.hazards = self.hazards.map_or(hazards, |own| own.into_iter().map(inner).collect());
        settings.emulation.impersonates = impersonates || self.impersonates;
        if let Some(limit) = self.time_limit {
            settings.emulation.time_limit = (!limit.is_zero()).then_some(limit);
        }
        Device::with_settings(settings)
    }
}

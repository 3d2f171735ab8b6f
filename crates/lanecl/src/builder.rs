//! Devices with other settings than the environment's.

use std::time::Duration;

use lanecl_runtime::{Emulation, Settings};

use crate::{Device, Kind};

/// A set of ways to behave like a GPU. It imitates limits, and no particular product.
///
/// Each of the GPUs also runs work-groups in a shuffled order, and has a time limit of 60 seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// The CPU as it is.
    Cpu,
    /// Sub-groups of 32, work-groups of up to 1,024, and 48 KiB of local memory.
    Nvidia,
    /// Sub-groups of 64, work-groups of up to 256, and 64 KiB of local memory.
    Amd,
    /// Sub-groups of 16, work-groups of up to 256, 32 KiB of local memory, and no `double`.
    Mobile,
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
    profile: Option<Profile>,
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
        Self { profile: Some(profile), ..self }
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
        if let Some(profile) = self.profile {
            settings.config.sub_group_size = None;
            settings.emulation = match profile {
                Profile::Cpu => Emulation::NONE,
                Profile::Nvidia => Emulation::NVIDIA,
                Profile::Amd => Emulation::AMD,
                Profile::Mobile => Emulation::MOBILE,
            };
        }
        if let Some(limit) = self.time_limit {
            settings.emulation.time_limit = (!limit.is_zero()).then_some(limit);
        }
        Device::with_settings(settings)
    }
}

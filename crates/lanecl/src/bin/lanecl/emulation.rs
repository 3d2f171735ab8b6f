//! The options with which the device behaves like a GPU.

use std::path::Path;
use std::process::Command;

use clap::builder::PossibleValuesParser;
use lanecl_runtime::like::Description;
use lanecl_runtime::offer::Variables;
use lanecl_runtime::{Emulation, Hazard, Settings};

use crate::Failure;

const LIKE: &str = "LANECL_LIKE";

#[derive(clap::Args)]
#[command(next_help_heading = "Behaving like a GPU")]
pub struct Options {
    /// Have the limits and features of the device whose clinfo output this is. FILE:N or FILE:NAME picks one of several
    #[arg(long, value_name = "FILE", conflicts_with = "profile")]
    like: Vec<String>,
    /// The same, with a description that lanecl has
    #[arg(long, value_parser = PossibleValuesParser::new(Emulation::PROFILES))]
    profile: Option<String>,
    /// Also take the GPU's name and vendor
    #[arg(long)]
    impersonate: bool,
    /// Do what a GPU may and a CPU would not, with commas between them
    #[arg(long, value_name = "WHICH", value_delimiter = ',', value_parser = PossibleValuesParser::new([&Hazard::NAMES[..], &["all"]].concat()))]
    hazards: Vec<String>,
}

impl Options {
    /// All but the one for `--like`.
    fn variables(&self) -> Variables {
        let hazards = if self.hazards.iter().any(|name| name == "all") { "1".into() } else { self.hazards.join(",") };
        let all = [
            ("LANECL_PROFILE", self.profile.clone()),
            // An option comes before a variable.
            (LIKE, self.profile.as_ref().map(|_| String::new())),
            ("LANECL_IMPERSONATE", self.impersonate.then(|| "1".into())),
            ("LANECL_HAZARDS", Some(hazards).filter(|names| !names.is_empty())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
    }

    /// Each device that `--like` names, with the option's value.
    pub fn devices(&self) -> Result<Vec<(&str, &'static Description)>, Failure> {
        let mut devices = Vec::new();
        for choice in &self.like {
            let all = Description::open(choice).map_err(Failure::usage)?;
            devices.extend(all.into_iter().map(|device| (choice.as_str(), device)));
        }
        Ok(devices)
    }

    /// The one device to be like, if there is one.
    fn device(&self) -> Result<Option<&'static Description>, Failure> {
        if self.like.len() > 1 {
            return Err(Failure::usage("only `lanecl build` takes --like more than once".into()));
        }
        let inherited = std::env::var(LIKE).ok().filter(|choice| !choice.is_empty() && self.profile.is_none());
        let choice = self.like.first().or(inherited.as_ref());
        choice.map(|choice| Description::open(choice).map(|all| all[0]).map_err(Failure::usage)).transpose()
    }

    pub fn settings(&self) -> Result<Settings, Failure> {
        Ok(self.settings_like(self.device()?))
    }

    pub fn settings_like(&self, device: Option<&'static Description>) -> Settings {
        // This names what is wrong with the environment.
        Settings::get();
        Settings::with(self.variables(), device)
    }

    /// The description goes into `scratch`, since the file may be a pipe, and the program may change its folder.
    pub fn pass_to(&self, command: &mut Command, scratch: &Path) -> Result<(), Failure> {
        command.envs(self.variables());
        if let Some(device) = self.device()? {
            let copy = scratch.join("device.clinfo");
            std::fs::write(&copy, device.to_raw()).map_err(Failure::cannot("write", &copy))?;
            command.env(LIKE, copy);
        }
        Ok(())
    }
}

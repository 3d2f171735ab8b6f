//! Another device, as its `clinfo` describes it.

mod clinfo;
mod limit;
#[cfg(test)]
mod tests;
mod vendor;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use clinfo::Answers;
pub use limit::Limit;
pub use vendor::Vendor;

use crate::Lock;

/// The descriptions that have names. Only the first was measured.
pub const NAMED: [(&str, &str); 3] = [
    ("nvidia", include_str!("../../devices/nvidia.clinfo")),
    ("amd", include_str!("../../devices/amd.clinfo")),
    ("mobile", include_str!("../../devices/mobile.clinfo")),
];

const LARGEST_FILE: u64 = 16 << 20;
const REQUIRED: [(&str, &str); 5] = [
    ("NAME", "name"),
    ("VERSION", "version"),
    ("MAX_WORK_GROUP_SIZE", "largest work-group"),
    ("LOCAL_MEM_SIZE", "local memory size"),
    ("EXTENSIONS", "extensions"),
];

/// What OpenCL 3.0 made optional, and so every device of version 2 has.
pub(crate) const FEATURES_OF_2: &str = "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_pipes \
    __opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices __opencl_c_generic_address_space \
    __opencl_c_program_scope_global_variables __opencl_c_work_group_collective_functions __opencl_c_device_enqueue";
const IMAGE_FEATURES_OF_2: &str =
    "__opencl_c_read_write_images __opencl_c_3d_image_writes cl_khr_depth_images cl_khr_image2d_from_buffer";

#[derive(PartialEq, Eq)]
pub struct Description {
    answers: Answers,
    /// Its extensions and language features.
    features: BTreeSet<String>,
    /// Of OpenCL: major and minor.
    pub version: (u32, u32),
    pub vendor: &'static Vendor,
}

impl std::fmt::Debug for Description {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name())
    }
}

impl Description {
    /// The devices that a user names: one of [`NAMED`], a file, or `FILE:WHICH`, with a device's position from 0 or a part
    /// of its name. GPUs come first.
    pub fn open(choice: &str) -> Result<Vec<&'static Self>, String> {
        if let Some((_, text)) = NAMED.iter().find(|(name, _)| *name == choice && !Path::new(choice).is_file()) {
            return Self::parse(text.as_bytes());
        }
        let (path, which) = Self::split_choice(choice);
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes));
        read.map_err(|reason| format!("cannot read {path}: {reason}"))?;
        let all = Self::parse(&bytes).map_err(|reason| format!("{path} is not what clinfo prints: {reason}"))?;
        Self::choose(all, which).map_err(|reason| format!("{path} {reason}"))
    }

    /// The file of a choice, and the device in it.
    pub fn split_choice(choice: &str) -> (&str, Option<&str>) {
        let parts = choice.rsplit_once(':').filter(|(path, _)| !Path::new(choice).exists() && Path::new(path).exists());
        parts.map_or((choice, None), |(path, which)| (path, Some(which)))
    }

    /// The error goes on from the name of a file.
    pub fn choose(all: Vec<&'static Self>, which: Option<&str>) -> Result<Vec<&'static Self>, String> {
        let is_chosen = |&(index, device): &(usize, &&Self)| match which.map(|which| (which, which.parse::<usize>())) {
            Some((_, Ok(position))) if position < all.len() => position == index,
            Some((part, _)) => part.len() > 1 && device.name().to_lowercase().contains(&part.to_lowercase()),
            None => true,
        };
        let mut chosen: Vec<&Self> = all.iter().enumerate().filter(is_chosen).map(|(_, &device)| device).collect();
        chosen.sort_by_key(|device| !device.is_gpu());
        let names = || Vec::from_iter((0..).zip(&all).map(|(index, it)| format!("{index}: {}", it.name()))).join(", ");
        match chosen.is_empty() {
            true => Err(format!("has no device '{}', only {}", which.unwrap_or_default(), names())),
            false => Ok(chosen),
        }
    }

    /// All the devices in a file's bytes, in its order. There is at least one.
    pub fn parse(bytes: &[u8]) -> Result<Vec<&'static Self>, String> {
        let devices = clinfo::devices(&encoding_rs::UTF_8.decode(bytes).0)?;
        if devices.is_empty() {
            return Err("it describes no device. Save all the output of clinfo, clinfo --raw or clinfo --json".into());
        }
        devices.into_iter().map(|answers| Self::new(answers).map(Self::keep)).collect()
    }

    fn new(mut answers: Answers) -> Result<Self, String> {
        let features = answers.remove("names").unwrap_or_default().split_whitespace().map(String::from).collect();
        let text = |query: &str| answers.get(query).map_or("", String::as_str);
        let refuse =
            |what: &str| format!("it lacks the {what} of the device '{}', so it may be cut short", text("NAME"));
        if let Some((_, what)) = REQUIRED.iter().find(|(query, _)| !answers.contains_key(*query)) {
            return Err(refuse(what));
        }
        let mut version = clinfo::numbers(text("VERSION")).map(|number| number as u32);
        let version = version.next().zip(version.next()).ok_or_else(|| refuse("version"))?;
        let vendor = Vendor::of(text("VENDOR"), text("VERSION"));
        let mut device = Self { vendor, version, features, answers: answers.clone() };
        for (query, what) in &REQUIRED[2..4] {
            device.number(query).filter(|&number| number > 0).ok_or_else(|| refuse(what))?;
        }
        let implied = device.implied_features();
        device.features.extend(implied.into_iter().flat_map(|names| names.split(' ')).map(String::from));
        Ok(device)
    }

    /// A device before OpenCL 3.0 lists none.
    fn implied_features(&self) -> Vec<&'static str> {
        let (is_2, has_images) = (self.version.0 == 2, self.truth("IMAGE_SUPPORT") == Some(true));
        let all = [
            (true, "__opencl_c_int64 cl_khr_icd"),
            (has_images, "__opencl_c_images"),
            (self.has("cl_khr_fp64"), "__opencl_c_fp64"),
            (self.has("cl_khr_3d_image_writes"), "__opencl_c_3d_image_writes"),
            (is_2, FEATURES_OF_2),
            (is_2 && has_images, IMAGE_FEATURES_OF_2),
            (is_2 && (self.version.1 > 0 || self.has("cl_khr_subgroups")), "__opencl_c_subgroups"),
        ];
        all.into_iter().filter_map(|(holds, names)| holds.then_some(names)).collect()
    }

    /// Settings are copied freely, so a description lives for good. Equal ones are kept once.
    fn keep(self) -> &'static Self {
        static KEPT: Lock<Vec<&'static Description>> = Lock::new(Vec::new());
        let mut kept = KEPT.lock();
        kept.iter().copied().find(|known| **known == self).unwrap_or_else(|| *kept.push_mut(Box::leak(self.into())))
    }

    pub fn name(&self) -> &str {
        self.text("NAME").unwrap_or_default()
    }

    pub fn is_gpu(&self) -> bool {
        self.text("TYPE").is_none_or(|kind| !kind.contains("CPU"))
    }

    /// Whether it lists an extension or a language feature.
    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(feature)
    }

    /// The answer to a query, which is named without `CL_DEVICE_`.
    pub fn text(&self, query: &str) -> Option<&str> {
        self.answers.get(query).map(String::as_str)
    }

    pub fn numbers(&self, query: &str) -> impl Iterator<Item = u64> {
        clinfo::numbers(self.text(query).unwrap_or_default())
    }

    pub fn number(&self, query: &str) -> Option<u64> {
        self.numbers(query).next()
    }

    pub fn truth(&self, query: &str) -> Option<bool> {
        self.text(query).map(|text| matches!(text, "CL_TRUE" | "Yes" | "true" | "1"))
    }

    /// Whether the answer to a query has the flag of this name.
    pub fn flag(&self, query: &str, name: &str) -> bool {
        self.text(query).is_some_and(|flags| flags.split([' ', '|']).any(|flag| flag == name))
    }

    /// A text that reads as this device alone.
    pub fn to_raw(&self) -> String {
        let answers = self.answers.iter().map(|(query, text)| format!("CL_DEVICE_{query} {text}\n"));
        answers.chain(self.features.iter().map(|name| format!("{name}\n"))).collect()
    }

    /// A number that differs between descriptions that may build differently.
    pub fn fingerprint(&self) -> u32 {
        let hash = blake3::hash(self.to_raw().as_bytes());
        u32::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

//! A program's build for each device. Devices that were built by one call share one program of the runtime.

use lanecl_runtime::{BinaryKind, Lock};

use super::prelude::*;

#[derive(Clone)]
struct Entry {
    device: Ref<Device>,
    build: Arc<rt::Program>,
    is_running: bool,
}

/// An entry for each of the program's devices in order, then for each sub-device that has a build of its own.
pub struct Builds(Lock<Vec<Entry>>);

fn lineage(device: &Ref<Device>) -> impl Iterator<Item = &Ref<Device>> {
    std::iter::successors(Some(device), |device| device.parent.as_ref())
}

impl Builds {
    pub fn new(builds: impl IntoIterator<Item = (Ref<Device>, Arc<rt::Program>)>) -> Self {
        Self(Lock::new(builds.into_iter().map(|(device, build)| Entry { device, build, is_running: false }).collect()))
    }

    /// The build of `device` if it is `wanted`, or else that of its nearest ancestor that is.
    pub fn find(&self, device: &Ref<Device>, wanted: impl Fn(&rt::Program) -> bool) -> Option<Arc<rt::Program>> {
        let entries = self.0.lock();
        let mut own_first = lineage(device).filter_map(|device| entries.iter().find(|entry| entry.device == *device));
        own_first.find(|entry| wanted(&entry.build)).map(|entry| entry.build.clone())
    }

    /// The build of one of the program's devices, or of a sub-device of one. One that has none runs its parent's.
    pub fn of(&self, device: &Ref<Device>) -> Result<Arc<rt::Program>> {
        let is_begun =
            |build: &rt::Program| build.binary_kind().is_some() || build.build_info().status != rt::BuildStatus::None;
        self.find(device, is_begun)
            .or_else(|| self.find(device, |_| true))
            .ok_or_else(|| error!(InvalidDevice, "the device is not the program's"))
    }

    /// The compiled object or the library that a link for `device` takes.
    pub fn linkable(&self, device: &Ref<Device>) -> Option<Arc<rt::Program>> {
        self.find(device, |build| matches!(build.binary_kind(), Some(BinaryKind::Object | BinaryKind::Library)))
    }

    /// The builds that kernels can be made from, each once. There is at least one.
    pub fn executables(&self) -> Result<Vec<Arc<rt::Program>>> {
        let mut all: Vec<_> = self.0.lock().iter().map(|entry| entry.build.clone()).collect();
        all.dedup_by(|a, b| Arc::ptr_eq(a, b));
        all.retain(|build| build.is_executable());
        ensure!(!all.is_empty(), InvalidProgramExecutable, "the program has not been built");
        Ok(all)
    }

    /// Gives `devices` new builds, on which `step` runs with no lock held. It goes on after a failure, and gives the first.
    pub fn renew(&self, devices: &[Ref<Device>], step: impl Fn(&rt::Program) -> Result<()>) -> Result<()> {
        let (builds, replaced) = self.fork(devices)?;
        // Finalizers may run here.
        drop(replaced);
        let mut outcome = Ok(());
        for build in builds {
            let own = step(&build);
            let mut entries = self.0.lock();
            entries.iter_mut().filter(|entry| Arc::ptr_eq(&entry.build, &build)).for_each(|it| it.is_running = false);
            outcome = outcome.and(own);
        }
        outcome
    }

    /// Gives the new builds, and the entries as they were.
    fn fork(&self, devices: &[Ref<Device>]) -> Result<(Vec<Arc<rt::Program>>, Vec<Entry>)> {
        let old = devices.iter().map(|device| self.of(device)).collect::<Result<Vec<_>>>()?;
        let mut entries = self.0.lock();
        let is_running = entries.iter().any(|entry| entry.is_running && devices.contains(&entry.device));
        ensure!(!is_running, InvalidOperation, "another thread is building it");
        let has_kernels = entries.iter().any(|entry| entry.build.has_kernels());
        ensure!(!has_kernels, InvalidOperation, "kernel objects are attached to the program");

        let replaced = entries.clone();
        // One source serves all devices, but each may have been given a binary of its own.
        let has_source = old.iter().any(|build| build.source().or(build.il()).is_some());
        let mut forks: Vec<(&Arc<rt::Program>, Arc<rt::Program>)> = Vec::new();
        for (device, old) in devices.iter().zip(&old) {
            let index = forks.iter().position(|(from, _)| has_source || Arc::ptr_eq(from, old)).unwrap_or_else(|| {
                forks.push((old, Arc::new(old.fork())));
                forks.len() - 1
            });
            let new = Entry { device: device.clone(), build: forks[index].1.clone(), is_running: true };
            match entries.iter_mut().find(|entry| entry.device == *device) {
                Some(entry) => *entry = new,
                None => entries.push(new),
            }
        }
        Ok((forks.into_iter().map(|(_, build)| build).collect(), replaced))
    }

    /// The program's devices, and the sub-devices that have had a build of their own.
    pub fn devices(&self) -> Vec<Ref<Device>> {
        self.0.lock().iter().map(|entry| entry.device.clone()).collect()
    }
}

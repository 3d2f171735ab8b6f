//! Finding and partitioning devices, and their timers.

use std::sync::OnceLock;

use lanecl_runtime::Domain;

use super::platform::{check_listing, check_or_null};
use super::prelude::*;

pub const BY_NAMES: &str = "cl_intel_device_partition_by_names";
const BY_NAMES_SCHEME: isize = CL_DEVICE_PARTITION_BY_NAMES_INTEL as isize;

pub struct Device {
    pub inner: rt::Device,
    pub parent: Option<Ref<Device>>,
    /// The properties that made this sub-device.
    pub partition: Vec<isize>,
}
object!(Device, InvalidDevice, "device", parent);

pub fn device_type() -> u64 {
    let rt::Emulation { is_cpu, is_gpu, .. } = *emulation();
    (u64::from(is_cpu) * CL_DEVICE_TYPE_CPU) | (u64::from(is_gpu) * CL_DEVICE_TYPE_GPU)
}

/// The root device, if it is of one of the types in `kind`.
pub fn find(kind: u64) -> Result<&'static Ref<Device>> {
    static ROOT: OnceLock<Ref<Device>> = OnceLock::new();
    const KNOWN: u64 = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    let is_valid = kind == CL_DEVICE_TYPE_ALL || kind != 0 && kind & !KNOWN == 0;
    ensure!(is_valid, InvalidDeviceType, "{kind:#x} is not a device type");
    let is_ours = kind & (CL_DEVICE_TYPE_DEFAULT | device_type()) != 0;
    if !is_ours && kind & CL_DEVICE_TYPE_GPU != 0 {
        rt::check::report_missing_gpu();
    }
    ensure!(is_ours, DeviceNotFound, "type {kind:#x} leaves out the only device, whose type LANECL_DEVICE_TYPE sets");
    Ok(ROOT.get_or_init(|| Ref::new(Device { inner: rt::Device::root(), parent: None, partition: Vec::new() })))
}

pub fn list(
    platform: Raw<Platform>,
    kind: u64,
    capacity: u32,
    devices: Out<Raw<Device>>,
    count: Out<u32>,
) -> Result<()> {
    check_or_null(platform)?;
    check_listing(capacity, devices, count)?;
    count.write(0);
    devices.write(find(kind)?.raw());
    count.write(1);
    Ok(())
}

fn domain_bit(domain: Domain) -> u64 {
    match domain {
        Domain::Numa => CL_DEVICE_AFFINITY_DOMAIN_NUMA,
        Domain::Cache(level) => CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE >> (level - 1),
    }
}

impl Device {
    /// The `cl_device_affinity_domain` bits by which it can be partitioned.
    pub fn domain_bits(&self) -> u64 {
        let domains = if emulation().can_partition() { self.inner.domains() } else { Vec::new() };
        domains
            .into_iter()
            .fold(0, |all, domain| all | domain_bit(domain) | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
    }

    /// For one that can be partitioned at all.
    pub fn partition_schemes(&self) -> impl Iterator<Item = isize> {
        let by_domain = (self.domain_bits() != 0).then_some(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
        let by_names = emulation().keeps(BY_NAMES).then_some(BY_NAMES_SCHEME);
        [CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(by_domain).chain(by_names)
    }
}

pub fn partition(
    device: Raw<Device>,
    properties: In<isize>,
    capacity: u32,
    devices: Out<Raw<Device>>,
    count: Out<u32>,
) -> Result<()> {
    let device = device.get()?;
    let scheme = properties.require("properties")?;
    ensure!(emulation().can_partition(), InvalidValue, "the device cannot be partitioned");
    ensure!(device.inner.compute_units() > 1, InvalidValue, "a device of one compute unit cannot be partitioned");
    let (parts, partition) = match scheme {
        CL_DEVICE_PARTITION_EQUALLY => {
            let list = properties.slice(3).unwrap_or_default();
            ensure!(list[2] == 0, InvalidValue, "properties goes on after its scheme, with {:#x}", list[2]);
            (device.inner.partition_equally(list[1] as usize)?, list.to_vec())
        }
        CL_DEVICE_PARTITION_BY_COUNTS => {
            let list = properties.terminated(1, 1);
            let counts = bytemuck::cast_slice(&list[1..list.len() - 1]);
            (device.inner.partition_by_counts(counts)?, [list, &[0]].concat())
        }
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => {
            let asked = properties.slice(2).unwrap_or_default()[1] as u64;
            let is_asked =
                |&domain: &Domain| [domain_bit(domain), CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE].contains(&asked);
            let Some(domain) = device.inner.domains().into_iter().find(is_asked) else {
                bail!(InvalidValue, "the device does not span several domains of the kind {asked:#x}");
            };
            (device.inner.partition_by_domain(domain)?, vec![scheme, domain_bit(domain) as isize, 0])
        }
        BY_NAMES_SCHEME if emulation().keeps(BY_NAMES) => {
            let names = (1..).map_while(|index| In(properties.0.wrapping_add(index)).read().filter(|&name| name != -1));
            let names = Vec::from_iter(names.take(device.inner.compute_units() as usize + 1));
            (device.inner.partition_by_names(bytemuck::cast_slice(&names))?, [&[scheme], &names[..], &[-1, 0]].concat())
        }
        _ => bail!(InvalidValue, "the device cannot be partitioned by scheme {scheme:#x}"),
    };
    if !devices.is_null() {
        ensure!(parts.len() <= capacity as usize, InvalidValue, "{} sub-devices exceed num_devices", parts.len());
        check_memory()?;
        let make = |&inner| {
            Ok(Vacancy::new()?.fill(Device { inner, parent: Some(device.clone()), partition: partition.clone() }))
        };
        let made = parts.iter().map(make).collect::<Result<Vec<_>>>()?;
        devices.write_all(&made.into_iter().map(Ref::into_raw).collect::<Vec<_>>());
    }
    count.write(parts.len() as u32);
    Ok(())
}

pub fn retain(device: Raw<Device>) -> Result<()> {
    if device.get()?.parent.is_some() { device.retain() } else { Ok(()) }
}

pub fn release(device: Raw<Device>) -> Result<()> {
    if device.get()?.parent.is_some() { device.release() } else { Ok(()) }
}

pub fn timers(device: Raw<Device>, on_device: Out<u64>, on_host: Out<u64>) -> Result<()> {
    device.get()?;
    ensure!(!on_device.is_null() && !on_host.is_null(), InvalidValue, "a place for a timestamp is null");
    ensure!(super::device_like::has_host_timer(), InvalidOperation, "the platform has no host timer");
    let now = rt::now_ns();
    on_device.write(now);
    on_host.write(now);
    Ok(())
}

pub fn host_timer(device: Raw<Device>, on_host: Out<u64>) -> Result<()> {
    timers(device, on_host, on_host)
}

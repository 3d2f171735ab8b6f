//! Contexts.

use std::collections::BTreeSet;
use std::ffi::{CString, c_char, c_void};

use super::prelude::*;

/// The callback that hears why calls fail.
pub type Listener = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

pub struct Context {
    pub inner: Arc<rt::Context>,
    pub devices: Vec<Ref<Device>>,
    properties: Vec<isize>,
    listener: Listener,
    data: UserData,
    pub default_queues: super::device_queue::Defaults,
}
object!(Context, InvalidContext, "context");

impl Context {
    fn new(properties: Vec<isize>, devices: Vec<Ref<Device>>, listener: Listener, data: UserData) -> Result<Self> {
        ensure!(listener.is_some() || data.0.is_null(), InvalidValue, "user_data is given without pfn_notify");
        Ok(Self { inner: rt::Context::new(), devices, properties, listener, data, default_queues: Default::default() })
    }

    pub fn notify(&self, sentence: &str) {
        if let (Some(listener), Ok(sentence)) = (self.listener, CString::new(sentence.replace('\0', " "))) {
            listener(sentence.as_ptr(), std::ptr::null(), 0, self.data);
        }
    }

    /// One of this context's devices.
    pub fn device(&self, device: Raw<Device>) -> Result<Ref<Device>> {
        let device = device.get()?;
        ensure!(self.devices.contains(&device), InvalidDevice, "the device is not one of the context's");
        Ok(device)
    }
}

fn checked_properties(properties: In<isize>) -> Result<Vec<isize>> {
    let properties = properties.properties();
    for &[name, value] in pairs(properties, Code::InvalidProperty)? {
        match name {
            CL_CONTEXT_PLATFORM => drop(Raw::<Platform>::at(value as usize).get()?),
            CL_CONTEXT_INTEROP_USER_SYNC => {
                ensure!(matches!(value, 0 | 1), InvalidProperty, "{value} is not a cl_bool")
            }
            _ => bail!(InvalidProperty, "{name:#x} is not a context property that this platform supports"),
        }
    }
    Ok(properties.to_vec())
}

pub fn create(
    properties: In<isize>,
    count: u32,
    devices: In<Raw<Device>>,
    listener: Listener,
    data: UserData,
) -> Result<Context> {
    let properties = checked_properties(properties)?;
    let (mut distinct, mut seen) = (Vec::new(), BTreeSet::new());
    for device in devices.nonempty(count, "devices")? {
        let device = device.get()?;
        if seen.insert(device.raw().0) {
            distinct.push(device);
        }
    }
    Context::new(properties, distinct, listener, data)
}

pub fn create_from_type(properties: In<isize>, kind: u64, listener: Listener, data: UserData) -> Result<Context> {
    Context::new(checked_properties(properties)?, vec![super::device::find(kind)?.clone()], listener, data)
}

pub fn info(context: Raw<Context>, name: u32) -> Result<Info> {
    let context = context.get()?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => context.reference_count().into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices.len() as u32).into(),
        CL_CONTEXT_DEVICES => Info::list(&context.devices),
        CL_CONTEXT_PROPERTIES => context.properties[..].into(),
        _ => return Err(unknown(name)),
    })
}

pub fn on_destroy(context: Raw<Context>, notify: Notify<Context>, data: UserData) -> Result<()> {
    let object = context.get()?;
    let Some(notify) = notify else { bail!(InvalidValue, "pfn_notify is null") };
    check_memory()?;
    object.inner.destructors.push(move || notify(context, data))
}

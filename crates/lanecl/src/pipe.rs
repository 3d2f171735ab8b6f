//! Pipes.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::{self as rt, ensure};

use crate::memory::Memory;
use crate::{Device, Error, Pod, Result};

/// A first-in, first-out queue of packets, which only kernels read and write.
///
/// ```
/// use lanecl::{Device, Source, args};
///
/// let source = "kernel void put(write_only pipe int to, int x) { write_pipe(to, &x); }
///     kernel void get(read_only pipe int from, global int *x) { read_pipe(from, x); }";
/// let device = Device::new();
/// let (program, pipe) = (device.build(Source::c(source).options("-cl-std=CL2.0"))?, device.pipe::<i32>(16)?);
/// let mut x = [0];
/// program.kernel("put")?.launch(1, args![&pipe, 42])?;
/// program.kernel("get")?.launch(1, args![&pipe, &mut x])?;
/// assert_eq!(x, [42]);
/// # Ok::<(), lanecl::Error>(())
/// ```
pub struct Pipe<T> {
    pub(crate) memory: Arc<Memory>,
    packets: PhantomData<T>,
}

impl Device {
    /// An empty pipe with room for `capacity` packets.
    ///
    /// # Errors
    /// If that is 0, a packet has over 1 KiB, or the device is like a GPU that has no pipes.
    pub fn pipe<T: Pod>(&self, capacity: u32) -> Result<Pipe<T>> {
        let create = || {
            ensure!(self.emulation().has_feature("__opencl_c_pipes"), InvalidOperation, "the device has no pipes");
            let packet_size = size_of::<T>().try_into().unwrap_or(u32::MAX);
            rt::Memory::pipe(self.context().clone(), rt::Pipe { packet_size, packets: capacity })
        };
        Ok(Pipe { memory: Memory::new(self, create().map_err(Error::new)?), packets: PhantomData })
    }
}

impl<T> std::fmt::Debug for Pipe<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Pipe<{}>", std::any::type_name::<T>())
    }
}

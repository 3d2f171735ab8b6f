//! Pipes.

use super::mem::Flags;
use super::prelude::*;

pub fn create(context: Raw<Context>, flags: u64, packet_size: u32, packets: u32, properties: In<isize>) -> Result<Mem> {
    const FLAGS: u64 = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    let context = context.get()?;
    ensure!(emulation().has_feature("__opencl_c_pipes"), InvalidOperation, "the device has no pipes");
    ensure!(flags & !FLAGS == 0, InvalidValue, "a pipe cannot have the flags {flags:#x}");
    ensure!(properties.is_null(), InvalidValue, "properties is not null, but a pipe has none");
    let inner = rt::Memory::pipe(context.inner.clone(), rt::Pipe { packet_size, packets })?;
    Ok(Mem::new(context, Flags(if flags == 0 { FLAGS } else { flags }), inner))
}

pub fn info(pipe: Raw<Mem>, name: u32) -> Result<Info> {
    let pipe = pipe.get()?;
    let rt::Shape::Pipe(pipe) = pipe.inner.shape() else { bail!(InvalidMemObject, "the memory object is not a pipe") };
    Ok(match name {
        CL_PIPE_PACKET_SIZE => pipe.packet_size.into(),
        CL_PIPE_MAX_PACKETS => pipe.packets.into(),
        CL_PIPE_PROPERTIES => Info::default(),
        _ => return Err(unknown(name)),
    })
}

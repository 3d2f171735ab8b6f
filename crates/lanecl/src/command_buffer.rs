//! Commands that are recorded once, and run many times.

use std::sync::Arc;

use lanecl_runtime as rt;

use crate::command::Work;
use crate::turn::Turn;
use crate::{Command, Device, Error, Result};

/// A sequence of commands whose arguments have been checked once. It keeps their memory alive.
///
/// If its launches are [unchecked](Command::unchecked), it replays as one command, and those over one range are fused
/// where that gives the same result.
///
/// ```
/// use lanecl::{Command, Device, args};
///
/// let device = Device::new();
/// let twice = device.build("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }")?.kernel("twice")?;
/// let (x, before) = (device.buffer_from(&[1, 3])?, device.buffer::<i32>(2)?);
/// let step = device.record([Command::copy(&x, &before), twice.command(2, args![&x])])?;
/// (0..3).try_for_each(|_| step.replay().run())?;
/// assert_eq!((before.to_vec()?, x.to_vec()?), (vec![4, 12], vec![8, 24]));
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone)]
pub struct CommandBuffer {
    device: Device,
    recording: Arc<rt::CommandBuffer>,
    /// Those of all its commands, and one that keeps its replays apart.
    turns: Vec<Arc<Turn>>,
}

impl Device {
    /// Records commands, to run in this order.
    ///
    /// # Errors
    /// If one is not valid, waits for an event, or is itself a replay.
    pub fn record(&self, commands: impl IntoIterator<Item = Command<'static>>) -> Result<CommandBuffer> {
        let (recording, mut turns, mut last) = (rt::CommandBuffer::default(), vec![Arc::default()], None);
        let add = |command: Command<'static>| {
            let (work, own_turns) = command.into_recorded(self)?;
            last = Some(recording.record(work, 0, self.rt_queue(), last.as_slice())?);
            turns.extend(own_turns);
            Ok(())
        };
        commands.into_iter().try_for_each(add).map_err(Error::new)?;
        turns.sort_by_key(Arc::as_ptr);
        turns.dedup_by_key(|turn| Arc::as_ptr(turn));
        Ok(CommandBuffer { device: self.clone(), recording: Arc::new(recording), turns })
    }
}

impl CommandBuffer {
    /// A command that runs them all. Its event has the findings of all its launches.
    pub fn replay(&self) -> Command<'static> {
        let Self { device, recording, turns } = self.clone();
        Command::new(&device, |_| Ok((Work::Replay(recording), turns)))
    }
}

impl std::fmt::Debug for CommandBuffer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("CommandBuffer").finish_non_exhaustive()
    }
}

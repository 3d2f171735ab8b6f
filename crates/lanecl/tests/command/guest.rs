//! The library in a host that is short of memory or threads, forks, or uses it from many threads: see `guest.c`.
//! `LANECL_ROUNDS` lengthens the trials that repeat.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::{LANECL, compile};

static GUEST: LazyLock<PathBuf> = LazyLock::new(|| compile("guest"));

fn trial(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(LANECL);
    command
        .args(["exec", "--", "sh", "-c", "cp \"$LANECL_OFFERED\" copy.so && exec \"$@\"", "sh"])
        .arg(&*GUEST)
        .arg(name);
    let output =
        command.args(std::env::var("LANECL_ROUNDS")).env("LANECL_THREADS", "4").current_dir(&folder).output().unwrap();
    print!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

macro_rules! trials {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            trial(stringify!($name));
        }
    )*};
}

trials!(no_memory, no_threads, forks, exit_with_work, unloading, stress, growth, split_source);
trials!(hoarding, first_launch, small_stack, inheritance, fibers);

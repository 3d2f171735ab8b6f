//! What `lanecl exec` and `check` do with the signals of launchers, schedulers and shells.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use crate::LANECL;
use crate::files::Folder;

#[test]
fn each_signal_reaches_the_program() {
    for subcommand in ["exec", "check"] {
        for signal in ["HUP", "TERM", "USR1", "USR2", "ALRM", "ABRT", "XCPU", "URG", "CONT", "WINCH", "40"] {
            let script =
                format!("trap \"exit 9\" {signal}; kill -{signal} $PPID; for i in $(seq 6000); do sleep 0.01; done");
            // Under `nohup` the tests start with a signal ignored, and a shell cannot trap such a one.
            let command = format!("TMPDIR=. env --default-signal lanecl {subcommand} sh -c '{script}'; echo $?; ls");
            assert_eq!(Folder::with(&[]).run(&command, 0)[0], "9\n");
        }
    }
}

#[test]
fn the_program_inherits_what_is_ignored_and_its_exit_code_is_still_known() {
    let folder = Folder::with(&[]);
    let [direct, through] = ["", "lanecl exec"].map(|command| {
        folder.run(&format!("env --ignore-signal=HUP,CHLD {command} grep '^Sig[IB]' /proc/self/status"), 0)
    });
    assert_eq!(direct, through);
}

#[test]
fn the_program_ends_with_lanecl_and_an_interrupt_ends_lanecl_as_it_did_the_program() {
    for signal in [libc::SIGKILL, libc::SIGINT] {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(LANECL));
        command.args(["exec", "sh", "-c", "echo; exec sleep 600"]).env("TMPDIR", folder.path());
        // SAFETY: the call may be made between `fork` and `exec`. A job in the background starts with it ignored.
        unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGINT, libc::SIG_DFL))) };
        let mut lanecl = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut out = BufReader::new(lanecl.stdout.take().unwrap());
        out.read_line(&mut String::new()).unwrap();
        // SAFETY: the call touches no memory, and the process is this test's child.
        unsafe { libc::kill(lanecl.id() as i32, signal) };
        // The pipe closes only when the program has ended.
        assert_eq!((out.read(&mut [0]).unwrap(), lanecl.wait().unwrap().signal()), (0, Some(signal)));
    }
}

//! A copy of this program that runs kernels, so that a crash or a hang is one more kind of answer.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lanecl_tests::{Outputs, differential};

use crate::peer::Peer;

const ROLE: &str = "DIFFER_ROLE";
const PATIENCE: Duration = Duration::from_secs(30);
/// PoCL hangs on about one kernel in a hundred.
const PATIENCE_WITH_PEERS: Duration = Duration::from_secs(8);

type Answer = Result<Outputs, String>;

/// What a worker does with a kernel.
#[derive(Clone)]
pub enum Role {
    /// Runs it on lanecl in several configurations.
    Compare,
    /// Runs it on lanecl between guard pages.
    Contain,
    /// Runs it once, in the copy of this program that these words start.
    Once(Vec<String>),
    /// Runs it on the runtime that this folder names.
    Peer(PathBuf),
}

pub struct Worker {
    role: Role,
    running: Option<(Child, Receiver<Answer>)>,
}

impl Worker {
    pub fn new(role: Role) -> Self {
        Self { role, running: None }
    }

    fn start(&self) -> (Child, Receiver<Answer>) {
        let mut command = match &self.role {
            Role::Once(words) => Command::new(&words[0]),
            _ => Command::new(std::env::current_exe().expect("the program has a path")),
        };
        match &self.role {
            Role::Peer(vendors) => command
                .env(ROLE, "peer")
                .env("OCL_ICD_VENDORS", vendors.canonicalize().expect("the peer's folder exists"))
                // PoCL leaves files where it crashes.
                .current_dir(std::env::temp_dir())
                .stderr(Stdio::null()),
            Role::Once(words) => command.env(ROLE, "once").args(&words[1..]),
            Role::Compare => command.env(ROLE, "compare"),
            Role::Contain => command.env(ROLE, "contain"),
        };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the program starts");
        let (lines, (sender, answers)) =
            (BufReader::new(child.stdout.take().expect("it is piped")).lines(), mpsc::channel());
        // A peer may print lines of its own.
        let mut parsed = lines.map_while(Result::ok).filter_map(|line| serde_json::from_str(&line).ok());
        std::thread::spawn(move || {
            parsed
                .try_for_each(|(outputs, fault): (Outputs, Option<String>)| sender.send(fault.map_or(Ok(outputs), Err)))
        });
        (child, answers)
    }

    pub fn run(&mut self, source: &str, seed: u64) -> Answer {
        let (mut child, answers) = self.running.take().unwrap_or_else(|| self.start());
        // If this fails, no answer comes.
        let _ = writeln!(child.stdin.as_ref().expect("it is piped"), "{}", serde_json::json!([source, seed]));
        let patience = match self.role {
            Role::Peer(_) => PATIENCE_WITH_PEERS,
            // It may be emulated.
            Role::Once(_) => 10 * PATIENCE,
            _ => PATIENCE,
        };
        let answer = answers.recv_timeout(patience).map_err(|reason| {
            let _ = child.kill();
            format!("no answer ({reason}): {:?}", child.wait().map(|status| status.to_string()))
        })?;
        self.running = Some((child, answers));
        answer
    }
}

/// Answers requests until they end, if this process is a worker.
pub fn serve_if_asked() -> bool {
    let Ok(role) = std::env::var(ROLE) else { return false };
    let peer = (role == "peer").then(Peer::open);
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let (source, seed): (String, u64) = serde_json::from_str(&line).expect("the request is well formed");
        let answer: Answer = match &peer {
            Some(peer) => peer.run(&source).map_err(|error| error.to_string()),
            #[cfg(unix)]
            None if role == "contain" => lanecl_tests::containment::stays_inside(&source, seed).map(|_| Outputs::new()),
            #[cfg(not(unix))]
            None if role == "contain" => Err("the guard pages need mmap".into()),
            None if role == "once" => differential::outputs_here(&source, seed),
            None => differential::agreed_outputs(&source, seed),
        };
        println!("\n{}", serde_json::json!([answer.as_deref().unwrap_or_default(), answer.as_ref().err()]));
    }
    true
}

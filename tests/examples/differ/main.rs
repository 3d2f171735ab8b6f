//! Runs many generated kernels, and shrinks each that gives a difference. `tests/README.md` has the commands.

mod peer;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use clap::Parser;
use lanecl_tests::generator::{Dialect, kernel, shrink};
use lanecl_tests::{Outputs, first_difference};
use worker::{Role, Worker};

#[derive(Parser)]
struct Arguments {
    first: u64,
    count: u64,
    /// Also compare with the runtime that this folder's .icd file names. Later ones settle disputes
    #[arg(long, value_name = "FOLDER")]
    peer: Vec<PathBuf>,
    /// Make faulty kernels, and see that they stay inside their objects
    #[arg(long, conflicts_with = "peer")]
    faulty: bool,
    /// Run each kernel once here, and once in the copy of this program that the words after -- start
    #[arg(last = true, conflicts_with_all = ["peer", "faulty"])]
    other: Vec<String>,
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Where the shrunk kernels go
    #[arg(long, value_name = "FOLDER", default_value = "target/differences")]
    out: PathBuf,
    /// Save them as they are. With peers, shrinking one takes minutes
    #[arg(long)]
    whole: bool,
}

enum Verdict {
    Agreed,
    /// The first peer differs or fails, and a later or an unoptimised one agrees with lanecl.
    Settled,
    /// No peer could run it.
    Unjudged,
    Fault(String),
}

struct Judge {
    own: Worker,
    other: Option<Worker>,
    peers: Vec<Worker>,
}

impl Judge {
    fn verdict(&mut self, source: &str, seed: u64) -> Verdict {
        let agreed = self.own.run(source, seed).and_then(|own| match &mut self.other {
            Some(other) => first_difference(&own, &other.run(source, seed)?).map_or(Ok(own), Err),
            None => Ok(own),
        });
        match agreed {
            Ok(outputs) => self.ask_peers(source, seed, &outputs),
            Err(fault) => Verdict::Fault(fault),
        }
    }

    fn ask_peers(&mut self, source: &str, seed: u64, own: &Outputs) -> Verdict {
        let mut verdict = if self.peers.is_empty() { Verdict::Agreed } else { Verdict::Unjudged };
        // Both peers' optimisers give wrong code now and then.
        let unoptimised = source.replace("//! options:", "//! options: -cl-opt-disable");
        let peers = 0..self.peers.len();
        let tries = peers.clone().map(|index| (index, source)).chain(peers.rev().map(|index| (index, &*unoptimised)));
        for (tried, (index, source)) in tries.enumerate() {
            match self.peers[index].run(source, seed).map(|theirs| first_difference(&theirs, own)) {
                Ok(None) => return if tried == 0 { Verdict::Agreed } else { Verdict::Settled },
                Ok(Some(difference)) => verdict = Verdict::Fault(format!("{difference}, as peer {index} has it")),
                Err(reason) => {
                    println!("seed {seed}: peer {index} failed: {}", reason.lines().next().unwrap_or_default())
                }
            }
        }
        verdict
    }

    fn save(&mut self, seed: u64, dialect: Dialect, whole: bool, out: &std::path::Path) -> std::io::Result<()> {
        let small = shrink(seed, dialect, |source| !whole && matches!(self.verdict(source, seed), Verdict::Fault(_)));
        let fault =
            if let Verdict::Fault(fault) = self.verdict(&small, seed) { fault } else { "it comes and goes".into() };
        let path = out.join(format!("{seed}.cl"));
        println!("{}: {fault}", path.display());
        std::fs::create_dir_all(out)?;
        std::fs::write(path, small)
    }
}

fn main() -> ExitCode {
    if worker::serve_if_asked() {
        return ExitCode::SUCCESS;
    }
    let Arguments { first, count, peer, faulty, other, jobs, out, whole } = Arguments::parse();
    let (dialect, own) = match () {
        () if faulty => (Dialect::Faulty, Role::Contain),
        () if !other.is_empty() => (Dialect::Full, Role::Once(std::env::args().take(1).collect())),
        () if peer.is_empty() => (Dialect::Full, Role::Compare),
        () => (Dialect::Portable, Role::Compare),
    };
    let (next, [agreed, settled, unjudged, faults]) = (AtomicU64::new(first), [0; 4].map(AtomicU64::new));
    let job = || {
        let mut judge = Judge {
            own: Worker::new(own.clone()),
            other: (!other.is_empty()).then(|| Worker::new(Role::Once(other.clone()))),
            peers: peer.iter().cloned().map(Role::Peer).map(Worker::new).collect(),
        };
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&seed| seed < first + count) {
            let counter = match judge.verdict(&kernel(seed, dialect), seed) {
                Verdict::Agreed => &agreed,
                Verdict::Settled => &settled,
                Verdict::Unjudged => &unjudged,
                Verdict::Fault(_) => {
                    judge.save(seed, dialect, whole, &out).expect("the folder is writable");
                    &faults
                }
            };
            counter.fetch_add(1, Relaxed);
            if (seed + 1 - first).is_multiple_of(1000) {
                println!("past seed {seed}");
            }
        }
    };
    std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(job))));
    println!("{agreed:?} agreed, {settled:?} settled for lanecl, {unjudged:?} unjudged, {faults:?} faults");
    ExitCode::from(u8::from(faults.into_inner() > 0))
}

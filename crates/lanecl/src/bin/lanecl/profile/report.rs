//! What the recordings of all of a command's processes add up to.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use lanecl_runtime::check::Launch;
use lanecl_runtime::recording::{self, BUILD, Costs, Entry};

/// A program's lines, by file and number.
pub type Source = BTreeMap<String, BTreeMap<u32, String>>;

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub count: u64,
    pub ns: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Kernel {
    pub name: String,
    /// The name, with a number if another program has a kernel of that name too.
    pub label: String,
    pub source: Rc<Source>,
    /// The launches that ran at full speed, and those that were counted.
    pub timed: Launches,
    pub counted: Launches,
    /// How many work-items shared an instruction.
    pub width: Option<u32>,
    pub lines: BTreeMap<(String, u32), Costs>,
}

#[derive(Clone, Copy, Default)]
pub struct Launches {
    pub count: u64,
    pub ns: u64,
    pub work_items: f64,
}

#[derive(Clone)]
pub enum Activity {
    Host(Rc<str>),
    Transfer {
        name: Rc<str>,
        queue: u64,
        bytes: u64,
    },
    /// `kernel` is an index into the report's.
    Launch {
        kernel: usize,
        queue: u64,
        global: [u64; 3],
        local: [u64; 3],
        is_counted: bool,
    },
}

pub struct Slice {
    /// From 1, in the order in which they started.
    pub process: usize,
    pub time: Range<u64>,
    pub activity: Activity,
}

#[derive(Default)]
pub struct Report {
    pub command: Vec<String>,
    pub exit_code: i32,
    pub time: Range<u64>,
    /// In the order of their first launches.
    pub kernels: Vec<Kernel>,
    pub transfers: BTreeMap<Rc<str>, Total>,
    /// The front end's work, and the back end's.
    pub builds: Total,
    pub compilations: Total,
    /// In the order of their starts.
    pub slices: Vec<Slice>,
}

impl Total {
    fn add(&mut self, time: &Range<u64>, bytes: u64) {
        *self = Self { count: self.count + 1, ns: self.ns + length(time), bytes: self.bytes + bytes };
    }
}

pub fn length(time: &Range<u64>) -> u64 {
    time.end.saturating_sub(time.start)
}

impl Kernel {
    pub fn launches(&self) -> u64 {
        self.timed.count + self.counted.count
    }

    /// Whether its time is that of the code that counts, which is slower.
    pub fn is_slowed(&self) -> bool {
        self.timed.count == 0
    }

    /// A counted launch is taken to cost what the others did for each work-item, or what it took if that is less.
    pub fn ns(&self) -> u64 {
        let at_full_speed = self.timed.ns as f64 * self.counted.work_items / self.timed.work_items;
        self.timed.ns + if self.is_slowed() { self.counted.ns } else { self.counted.ns.min(at_full_speed as u64) }
    }

    pub fn costs(&self) -> Costs {
        let mut sum = Costs::default();
        self.lines.values().for_each(|&costs| sum += costs);
        sum
    }

    pub fn text(&self, file: &str, line: u32) -> &str {
        self.source.get(file).and_then(|lines| lines.get(&line)).map_or("", String::as_str)
    }
}

/// Finds the kernels again that several programs or processes have built from one text.
#[derive(Default)]
struct Known {
    sources: HashMap<Rc<Source>, usize>,
    /// By the number that the current process gave each.
    programs: HashMap<u64, (usize, Rc<Source>)>,
    kernels: HashMap<(usize, String), usize>,
    names: HashMap<String, usize>,
}

impl Report {
    pub fn read(&mut self, folder: &Path) -> io::Result<()> {
        let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        let mut known = Known::default();
        for (process, path) in (1..).zip(paths) {
            recording::read(&path, |entry| self.add(entry, process, &mut known))?;
        }
        self.slices.sort_by_key(|slice| slice.time.start);
        Ok(())
    }

    fn add(&mut self, entry: Entry, process: usize, known: &mut Known) {
        let (time, activity) = match entry {
            Entry::Program { number, files } => {
                let (source, next) = (Rc::new(files), known.sources.len());
                let entry = known.sources.entry(source);
                let source = entry.key().clone();
                known.programs.insert(number, (*entry.or_insert(next), source));
                return;
            }
            Entry::Host { name, time } => {
                if name == BUILD { &mut self.builds } else { &mut self.compilations }.add(&time, 0);
                (time, Activity::Host(name.into()))
            }
            Entry::Transfer { name, queue, time, bytes } => {
                let entry = self.transfers.entry(name.into());
                let name = entry.key().clone();
                entry.or_default().add(&time, bytes);
                (time, Activity::Transfer { name, queue, bytes })
            }
            Entry::Launch { launch, queue, time, costs } => {
                let kernel = self.kernel_of(&launch, known);
                self.kernels[kernel].add(&launch, &time, costs);
                let Launch { global, local, width, .. } = launch;
                (time, Activity::Launch { kernel, queue, global, local, is_counted: width.is_some() })
            }
        };
        self.slices.push(Slice { process, time, activity });
    }

    fn kernel_of(&mut self, launch: &Launch, known: &mut Known) -> usize {
        let (text, source) = known.programs.get(&launch.program).cloned().unwrap_or((usize::MAX, Rc::default()));
        *known.kernels.entry((text, launch.kernel.clone())).or_insert_with(|| {
            let name = launch.kernel.clone();
            let number = *known.names.entry(name.clone()).and_modify(|number| *number += 1).or_insert(1);
            let label = if number == 1 { name.clone() } else { format!("{name} ({number})") };
            self.kernels.push(Kernel { name, label, source, ..Kernel::default() });
            self.kernels.len() - 1
        })
    }

    /// The slowest first. Those whose times include counting come after the rest.
    pub fn kernels_by_time(&self) -> Vec<&Kernel> {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort_by_key(|kernel| (kernel.is_slowed(), std::cmp::Reverse(kernel.ns())));
        kernels
    }

    /// The work that is not a kernel's.
    pub fn other_work(&self) -> impl Iterator<Item = (&str, Total)> {
        let own = [("building programs", self.builds), ("compiling kernels", self.compilations)];
        let transfers = self.transfers.iter().map(|(name, total)| (&**name, *total));
        own.into_iter().chain(transfers).filter(|(_, total)| total.count > 0)
    }

    pub fn name_of<'a>(&'a self, activity: &'a Activity) -> &'a str {
        match activity {
            Activity::Host(name) | Activity::Transfer { name, .. } => name,
            Activity::Launch { kernel, .. } => &self.kernels[*kernel].label,
        }
    }
}

impl Kernel {
    fn add(&mut self, launch: &Launch, time: &Range<u64>, costs: Vec<(String, u32, Costs)>) {
        let launches = if launch.width.is_some() { &mut self.counted } else { &mut self.timed };
        launches.count += 1;
        launches.ns += length(time);
        launches.work_items += launch.global.iter().map(|&size| size as f64).product::<f64>();
        self.width = self.width.max(launch.width);
        costs.into_iter().for_each(|(file, line, costs)| *self.lines.entry((file, line)).or_default() += costs);
    }
}

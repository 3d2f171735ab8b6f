//! What `build` and `run` share: a program from a file, and the range of a launch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lanecl_runtime::{self as rt, Code, Context, Device, Grid, Program, Queue, QueueMode, named_source, quoted_option};

use crate::{Failure, say};

const SPIRV_MAGIC: u32 = 0x0723_0203;

#[derive(clap::Args)]
pub struct Source {
    /// OpenCL C, or a SPIR-V module
    pub file: PathBuf,
    #[command(flatten)]
    build: BuildOptions,
}

#[derive(clap::Args)]
pub struct BuildOptions {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<String>,
    /// Other options of clBuildProgram, such as "-cl-std=CL3.0 -Werror"
    #[arg(long, allow_hyphen_values = true)]
    options: Vec<String>,
}

impl Source {
    pub fn read(&self) -> Result<Vec<u8>, Failure> {
        std::fs::read(&self.file).map_err(Failure::cannot("read", &self.file))
    }

    /// The program of the file's bytes, and how its build went.
    pub fn attempt(&self, context: Arc<Context>, bytes: &[u8]) -> rt::Result<(Program, rt::Result<()>)> {
        let is_spirv =
            [SPIRV_MAGIC.to_le_bytes(), SPIRV_MAGIC.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic));
        let program = if is_spirv || self.file.extension().is_some_and(|extension| extension == "spv") {
            Program::from_il(context, bytes)?
        } else {
            Program::from_source(context, &named_source(&self.file.to_string_lossy(), bytes))
        };
        let outcome = program.build(&self.build.text(&self.file));
        Ok((program, outcome))
    }

    /// Builds the file. The compiler's diagnostics go to standard error.
    pub fn build(&self, context: Arc<Context>) -> Result<Program, Failure> {
        let (program, outcome) = self.attempt(context, &self.read()?).map_err(|error| self.failure(error.message()))?;
        if let Err(error) = &outcome
            && error.code() == Code::InvalidBuildOptions
        {
            return Err(Failure::usage(error.message().into()));
        }
        let log = program.build_info().log;
        if !log.is_empty() {
            say(log.trim_end());
        }
        outcome.map(|()| program).map_err(|_| self.failure("the build failed"))
    }

    /// The same program again, with variables of its own. The file is not read again, since it may be a pipe.
    pub fn rebuild(&self, built: &Program) -> Result<Program, Failure> {
        let context = built.context().clone();
        let program = match built.il() {
            Some(module) => Program::from_il(context, module)?,
            None => Program::from_source(context, built.source().unwrap_or_default()),
        };
        program.build(&self.build.text(&self.file))?;
        Ok(program)
    }

    pub fn failure(&self, reason: &str) -> Failure {
        Failure::new(format!("{}: {reason}", self.file.display()))
    }
}

impl BuildOptions {
    /// Headers are sought beside `file` first.
    pub fn text(&self, file: &Path) -> String {
        let beside = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref());
        let mut words = vec![quoted_option("-I", &beside.to_string_lossy())];
        words.extend(self.includes.iter().map(|folder| quoted_option("-I", folder)));
        words.extend(self.defines.iter().map(|definition| quoted_option("-D", definition)));
        words.extend(self.options.iter().cloned());
        words.join(" ")
    }
}

pub fn queue(program: &Program) -> Queue {
    Queue::unobserved(program.context().clone(), Device::root(), QueueMode { profiling: true, ..QueueMode::default() })
}

/// One number for each dimension.
#[derive(Clone)]
pub struct Sizes(pub Vec<usize>);

impl std::str::FromStr for Sizes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sizes = text.split(',').map(|size| size.trim().parse().ok().filter(|&size| size > 0));
        sizes.collect::<Option<_>>().map(Self).ok_or("expected numbers above 0, with commas between them")
    }
}

pub fn grid<'a>(global: &'a Sizes, local: Option<&'a Sizes>) -> Grid<'a> {
    Grid { offset: None, global: &global.0, local: local.map(|local| &local.0[..]) }
}

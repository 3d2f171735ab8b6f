//! A kernel file that has been compiled, with all that it takes to build it again at run time.

use std::collections::BTreeSet;
use std::path::Path;

use lanecl_builtins::Builtins;
use lanecl_frontend::outline::Interface;
use lanecl_frontend::{Options, Unit, named_source, quoted_option};

pub struct File {
    /// Names are paths from the compiler's working folder, which is the root of a workspace.
    pub name: String,
    pub headers: BTreeSet<String>,
    pub options: String,
    pub interface: Interface,
}

impl File {
    /// `path`, and the folders in `options`, start from `folder`. A failure is the text to show.
    pub fn read(folder: &Path, path: &str, options: &str) -> Result<Self, String> {
        let path = folder.join(path);
        let name = path.to_string_lossy().into_owned();
        let source = std::fs::read(&path).map_err(|reason| format!("cannot read {name}: {reason}"))?;
        let options = with_folders(options, &path, folder)?;
        let (parsed, features) = (parse(&options)?, Vec::from_iter(lanecl_builtins::macros()));
        let source = named_source(&name, &source);
        let unit = Unit { features: &features, device_version: 310, ..Unit::new(&source, &parsed) };
        let outline = lanecl_frontend::outline(&unit, &Builtins);
        let interface = outline.interface.ok_or_else(|| format!("{name} does not compile\n{}", outline.log))?;
        let headers = outline.inclusions.into_iter().map(|inclusion| inclusion.header).collect();
        Ok(Self { name, headers, options, interface })
    }
}

fn parse(options: &str) -> Result<Options, String> {
    Options::parse(options).map_err(|reason| reason.to_string())
}

/// Puts the folders to search before the options: the file's own, and then theirs as they lie from `folder`.
fn with_folders(options: &str, file: &Path, folder: &Path) -> Result<String, String> {
    let own = file.parent().filter(|own| *own != Path::new("")).unwrap_or(".".as_ref()).to_owned();
    let folders = [own].into_iter().chain(parse(options)?.include_dirs.into_iter().map(|given| folder.join(given)));
    let words = folders.map(|folder| quoted_option("-I", &folder.to_string_lossy()));
    Ok(Vec::from_iter(words.chain([options.into()])).join(" "))
}

/// An expression for a file's bytes, which also makes the compiler watch it.
pub fn included(name: &str) -> String {
    let path = std::path::absolute(name).unwrap_or(name.into());
    format!("::core::include_bytes!({:?})", path.to_string_lossy())
}

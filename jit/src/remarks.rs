//! What the vectoriser made of each line, and why.

use std::collections::BTreeSet;

use lanecl_ir::{EntityRef, FileId, Function, Place, PrimaryMap};
use serde::{Deserialize, Serialize};

/// How a load or store was vectorised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Route {
    Scalar,
    Adjacent,
    /// With this many bytes from one work-item's address to the next's.
    Spaced(i64),
    /// At constant distances from one another, though not even ones.
    Permuted,
    /// Wide where a test finds that it can be.
    Tested,
    Sparse(i64),
    Unrelated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Remark {
    Load(Route),
    Store(Route),
    Divergent,
    PerLane,
    ByRuns,
}

impl Remark {
    fn text(self) -> String {
        let (access, route, piecemeal) = match self {
            Self::Load(route) => ("load", route, "gather"),
            Self::Store(route) => ("store", route, "scatter"),
            Self::Divergent => return "masked branch: work-items of one vector may go different ways".into(),
            Self::ByRuns => return "one atomic for each run of lanes that share an address".into(),
            Self::PerLane => return "one lane at a time: the operation has no vector form".into(),
        };
        match route {
            Route::Scalar => format!("scalar {access}: all lanes have one address"),
            Route::Adjacent => format!("vector {access}: the lanes' addresses are adjacent"),
            Route::Spaced(bytes) => format!("vector {access} and a shuffle: the lanes are {bytes} bytes apart"),
            Route::Permuted => format!("vector {access} and a shuffle: the lanes' addresses follow a fixed pattern"),
            Route::Tested => format!("vector {access} where a test finds even spacing, and otherwise a {piecemeal}"),
            Route::Sparse(bytes) => format!("{piecemeal}: the lanes are {bytes} bytes apart"),
            Route::Unrelated => format!("{piecemeal}: the lanes' addresses are not known to be evenly spaced"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remarks {
    /// About whole functions, each with its function's name.
    general: Vec<(String, String)>,
    /// By the file's index, the line and the column.
    placed: Vec<(usize, u32, u32, Remark)>,
}

impl Remarks {
    pub fn add(&mut self, function: &Function, place: Place, remark: Remark) {
        self.placed.extend(function.places.get(place).map(|at| (at.file.index(), at.line, at.column, remark)));
    }

    /// Adds what the passes have said about a function as a whole.
    pub fn add_general(&mut self, function: &Function) {
        self.general.extend(function.remarks.iter().map(|&text| (function.name.clone(), text.into())));
    }

    /// In the order of the source. Unrolling and inlining repeat remarks, and each is given once.
    pub fn text(&self, files: &PrimaryMap<FileId, String>) -> String {
        let general = self.general.iter().map(|(name, text)| format!("remark: function '{name}': {text}\n"));
        let distinct: BTreeSet<_> = self.placed.iter().collect();
        let line = |&(file, line, column, remark): &(usize, u32, u32, Remark)| {
            let name = files.get(FileId::new(file)).cloned().unwrap_or_else(|| format!("file {file}"));
            format!("{name}:{line}:{column}: remark: {}\n", remark.text())
        };
        general.chain(distinct.into_iter().map(line)).collect()
    }
}

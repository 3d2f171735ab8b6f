//! A file that the editor has open, and what the compiler makes of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use lanecl_runtime::outline::{Diagnostic, Outline, Place, Severity};
use lanecl_runtime::{Context, Header, Kernel, Listing, Program, named_source};
use serde_json::{Value, json};

use super::text;
use crate::program::BuildOptions;

pub struct Document {
    /// What the compiler calls it.
    pub name: String,
    pub text: Arc<str>,
    pub outline: Outline,
}

/// By URI.
pub type Documents = BTreeMap<String, Document>;

impl Document {
    pub fn new(uri: &str, text: &str) -> Self {
        Self { name: text::file_name(uri), text: text.into(), outline: Outline::default() }
    }

    fn program(&self, context: &Arc<Context>) -> Program {
        Program::from_source(context.clone(), &named_source(&self.name, self.text.as_bytes()))
    }

    pub fn analyse(&mut self, context: &Arc<Context>, options: &BuildOptions, headers: &[Header]) {
        let outline = self.program(context).outline(&options.text(self.name.as_ref()), headers);
        self.outline = outline.unwrap_or_else(|error| {
            let (place, message) = (Place { file: self.name.clone(), line: 1, column: 1 }, error.message().into());
            Outline {
                diagnostics: vec![Diagnostic { severity: Severity::Error, place, message }],
                ..Outline::default()
            }
        });
    }

    /// As the compiler prints them, for a typical launch of each kernel. There are none if the file does not build by itself.
    pub fn remarks(&self, context: &Arc<Context>, options: &BuildOptions, headers: &[Header]) -> String {
        let (program, config) = (self.program(context), context.settings().config);
        let has_kernels = self.outline.interface.as_ref().is_some_and(|interface| !interface.kernels.is_empty());
        if !has_kernels || program.build_with_headers(&options.text(self.name.as_ref()), config, headers).is_err() {
            return String::new();
        }
        let kernels = program.kernel_names().into_iter().flatten().filter_map(|name| Kernel::new(&program, &name).ok());
        kernels.flat_map(|kernel| crate::build::listings(&program, &kernel, None, vec![Listing::Remarks]).0).collect()
    }
}

/// A place as the protocol has it. Its text is the editor's if the file is open.
pub fn location(place: &Place, open: &Documents) -> Value {
    let (uri, text) = match open.iter().find(|(_, document)| Path::new(&document.name) == Path::new(&place.file)) {
        Some((uri, document)) => (uri.clone(), document.text.clone()),
        None => (text::uri(&place.file), String::from_utf8_lossy(&read(&place.file)).into()),
    };
    json!({ "uri": uri, "range": text::range(&text, place.line, place.column) })
}

/// A `#line` directive may name anything, such as a pipe that would block.
fn read(name: &str) -> Vec<u8> {
    Path::new(name).is_file().then(|| std::fs::read(name).ok()).flatten().unwrap_or_default()
}

//! Watching a compilation, for benchmarks and for debugging.

use std::cell::RefCell;
use std::io::Write;

use lanecl_ir::text;

use crate::vectorise::Functions;

/// A stage of the pipeline that has just ended.
pub struct Stage<'a> {
    pub name: &'static str,
    functions: &'a Functions,
}

impl Stage<'_> {
    /// The IR as the stage left it.
    pub fn text(&self) -> String {
        self.functions.iter().map(|(id, function)| text::print_function(id, function)).collect()
    }
}

type Observer = Box<dyn FnMut(Stage)>;

thread_local! {
    static OBSERVER: RefCell<Option<Observer>> = const { RefCell::new(None) };
}

/// Runs `work`, and tells `observer` of each stage that this thread compiles meanwhile.
pub fn observe_stages<T>(observer: impl FnMut(Stage) + 'static, work: impl FnOnce() -> T) -> T {
    let outer = OBSERVER.replace(Some(Box::new(observer)));
    let result = work();
    OBSERVER.set(outer);
    result
}

pub(crate) fn report(name: &'static str, functions: &Functions) {
    let stage = Stage { name, functions };
    if std::env::var_os("LANECL_DUMP").is_some_and(|value| value == "1") {
        // Nothing is to be done if standard error is closed.
        let _ = write!(std::io::stderr(), "; after '{name}'\n{}", stage.text());
    }
    OBSERVER.with_borrow_mut(|observer| observer.as_mut().map(|observer| observer(stage)));
}

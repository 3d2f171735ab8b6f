//! Collecting what the compiler shows after each stage.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use lanecl_runtime::observe_stages;

/// The text of each stage, by its name. Where several variants were compiled, their texts follow one another.
pub type Listings = HashMap<&'static str, String>;

/// Runs `work`, and collects the named stages of all that this thread compiles meanwhile.
pub fn with_listings<'a, T>(stages: impl IntoIterator<Item = &'a str>, work: impl FnOnce() -> T) -> (T, Listings) {
    let stages: Vec<String> = stages.into_iter().map(String::from).collect();
    let listings = Rc::new(RefCell::new(Listings::new()));
    let collected = listings.clone();
    let result = observe_stages(
        move |stage| {
            if stages.iter().any(|name| name == stage.name) {
                collected.borrow_mut().entry(stage.name).or_default().push_str(&stage.text());
            }
        },
        work,
    );
    (result, listings.take())
}

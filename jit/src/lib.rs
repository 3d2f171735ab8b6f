//! From IR to running machine code. Internal to lanecl: no stable interface.
//!
//! A [`Program`] checks a linked module. Each launch picks a `variant` of its kernel, which the `pipeline` compiles:
//! it is optimised as one work-item, `lower`ed, `vectorise`d, wrapped in a `driver` that loops over work-items and
//! carries out `barriers`, and handed to the `backend`. `tuning` looks for a faster way to compile one that is hot.

mod api;
mod assumptions;
mod backend;
mod barriers;
pub mod check;
mod divergence;
mod driver;
mod env;
mod globals;
mod host;
mod inspect;
mod lanes;
mod launch;
mod lower;
mod part;
mod pipeline;
mod prepare;
mod program;
mod reach;
mod steady;
mod techniques;
mod tuning;
mod usage;
mod variant;
mod vectorise;

pub use api::*;
pub use inspect::{Listing, Listings, Stage, observe_stages};
pub use launch::Launch;
pub use program::{Kernel, Program};

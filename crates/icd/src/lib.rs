//! The OpenCL C ABI of lanecl. It checks C arguments and calls `lanecl-runtime`, and does nothing else.
//!
//! `entry` lists the exported functions in the order of the loader's dispatch table, and `api` holds their bodies, a
//! file for each family. A body gets its pointers as the types of `pointer`, and its objects through `handle`.

mod api;
mod consts;
mod entry;
mod handle;
mod info;
mod pointer;
mod report;
mod reserve;

#[cfg(test)]
mod tests;

lanecl_embed::record_output!();

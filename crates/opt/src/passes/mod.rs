//! Passes from IR to IR, on the code of one work-item or of one vector.

mod arguments;
mod if_convert;
pub mod inline;
pub mod loops;
mod pressure;
mod scalarise;
mod sequences;
mod simplify;
mod sink;
mod split;
mod tidy;

pub use arguments::promote_arguments;
pub use if_convert::{if_convert, thread_jumps};
pub use pressure::bound_pressure;
pub use scalarise::scalarise;
pub use sequences::{clean, optimise_library, unroll};
pub use simplify::simplify;
pub use sink::sink;
pub use split::split_variables;
pub use tidy::tidy;

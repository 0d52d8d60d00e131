//! The syntax tree. It records what was written and where, not what it means.

mod expressions;
mod statements;

pub use expressions::*;
pub use statements::*;

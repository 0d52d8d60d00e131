//! What `explain`, `simulate` and `report` print.

pub mod findings;
pub mod log;
pub mod text;

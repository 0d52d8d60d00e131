//! What `explain`, `simulate` and `report` print.

mod diagram;
pub mod findings;
mod layout;
pub mod log;
pub mod page;
mod plot;
pub mod text;

//! Runs a monitor configuration over records: a reader goes in and verdicts come out.

mod agenda;
mod columns;
pub mod config;
mod engine;
mod evaluate;
mod facts;
mod fit;
mod instances;
mod report;
mod run;
mod stream;
mod tracker;
mod validate;

pub use config::Config;
pub use report::{Event, Listener, Summary, Tally};
pub use run::{Inputs, run};
pub use stream::{Line, Stream};
pub use validate::load;

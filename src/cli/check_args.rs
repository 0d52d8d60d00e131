//! The options that choose and tune the engines.

use std::path::PathBuf;
use std::time::Duration;

use super::sample_args::SampleArgs;
use crate::api::{CheckOptions, Engine, Solver, duration};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// What answers probability checks
    #[arg(long, default_value = "auto")]
    engine: Engine,

    /// What answers knowledge checks
    #[arg(long, default_value = "auto")]
    solver: Solver,

    /// The time allowed for each check, such as 500ms, 60s or 5min
    #[arg(long, default_value = "60s", value_parser = duration)]
    timeout: Duration,

    /// Keep the files that are given to other programs in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,

    /// Use the plainest method, to cross-check a small spec
    #[arg(long)]
    literal: bool,

    #[command(flatten)]
    sample: SampleArgs,
}

impl CheckArgs {
    pub fn options(&self) -> CheckOptions {
        CheckOptions {
            engine: self.engine,
            solver: self.solver,
            timeout: self.timeout,
            keep: self.keep.clone(),
            literal: self.literal,
            ..self.sample.options()
        }
    }
}

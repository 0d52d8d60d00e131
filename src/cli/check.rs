//! `socc check`.

use super::Outcome;
use crate::diagnostic::{Diagnostic, codes::usage};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Diagnostic::new(usage::BAD_OPTION, "`socc check` is not available").into())
}

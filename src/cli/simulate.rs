//! `socc simulate`.

use super::Outcome;
use crate::diagnostic::{Diagnostic, codes::usage};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Outcome {
    Err(Diagnostic::new(usage::BAD_OPTION, "`socc simulate` is not available").into())
}

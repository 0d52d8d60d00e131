//! `--target monitor`, and the monitors' part of `--target dot`.

use super::{CompileOptions, Compiled};
use crate::diagnostic::Result;
use crate::spec::Spec;

/// The spec has at least one monitor.
pub fn compile(_spec: &Spec, _options: &CompileOptions) -> Result<Compiled> {
    Ok(Compiled::default())
}

/// `net.monitors.dot`. The spec has at least one monitor.
pub fn draw(_spec: &Spec) -> Result<Compiled> {
    Ok(Compiled::default())
}

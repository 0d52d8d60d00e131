//! `--target smt`.

use super::{CompileOptions, Compiled};
use crate::diagnostic::Result;
use crate::spec::Spec;

/// The spec has at least one knowledge check.
pub fn compile(_spec: &Spec, _options: &CompileOptions) -> Result<Compiled> {
    Ok(Compiled::default())
}

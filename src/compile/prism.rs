//! `--target prism`.

use super::{CompileOptions, Compiled};
use crate::diagnostic::Result;
use crate::spec::Spec;

pub fn compile(_spec: &Spec, _options: &CompileOptions) -> Result<Compiled> {
    Ok(Compiled::default())
}

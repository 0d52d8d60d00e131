//! Answers probability checks.

use super::{Answer, CheckOptions};
use crate::diagnostic::Result;
use crate::model::Check;
use crate::spec::Spec;

pub fn answer(_spec: &Spec, check: &Check, _options: &CheckOptions) -> Result<Answer> {
    Ok(Answer::unknown(&check.name, "none", "no engine"))
}

//! Answers knowledge checks.

use super::{Answer, CheckOptions};
use crate::diagnostic::Result;
use crate::model::Check;
use crate::spec::Spec;

/// An error is bad input (exit 2); anything that merely has no answer is `unknown`.
pub fn answer(_spec: &Spec, check: &Check, _options: &CheckOptions) -> Result<Answer> {
    Ok(Answer::unknown(&check.name, "none", "knowledge checks are not supported"))
}

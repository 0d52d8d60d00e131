//! Programs and `K` as first-order terms, the rewrites on them, and the built-in evaluator.

use crate::diagnostic::Diagnostic;
use crate::model::Model;

/// Errors and warnings about programs and knowledge checks. Runs whenever a spec is loaded.
pub fn diagnose(_model: &Model) -> Vec<Diagnostic> {
    Vec::new()
}

//! What a command found, for people and for programs.

use serde::Serialize;

use super::{Answer, Status};
use crate::base::diagnostic::Result;
use crate::base::output;

/// What a command would print, and how it would end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Findings<T = ()> {
    /// For programs.
    pub data: T,
    /// For people. Its wording may change from release to release.
    pub text: String,
    /// As with `--json`.
    pub json: String,
    /// What the exit code would say.
    pub status: Status,
    /// For `explain` and `repair`, the doubts that bear on it, with what settles them.
    pub doubts: Vec<super::Diagnostic>,
}

impl<T> Findings<T> {
    pub(super) fn new(text: &str, json: String, data: T, status: Status) -> Self {
        Findings { data, text: output::visible(text), json, status, doubts: Vec::new() }
    }
}

impl Status {
    /// What these answers come to together, as the exit code of `socc check` tells it.
    pub fn of(answers: &[Answer]) -> Status {
        Status::worst(answers.iter().map(|answer| answer.verdict.status()))
    }
}

/// Indented JSON with `"format": 1`, and then the keys of `content`.
pub fn document(content: impl Serialize) -> Result<String> {
    #[derive(Serialize)]
    struct Document<T> {
        format: u32,
        #[serde(flatten)]
        content: T,
    }
    output::json(&Document { format: 1, content })
}

//! Doubts: signs that socc may have misread its input. A doubt takes a pass away, and leaves a
//! failure standing. `Status::given` is that rule, and every exit code and document comes from it.

use serde::{Deserialize, Serialize};

use super::diagnostic::Diagnostic;

/// A doubt as results list it and as compiled files store it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Doubt {
    /// The code of its diagnostic, such as `W0503`.
    pub code: String,
    /// What was seen.
    pub message: String,
}

impl From<&Diagnostic> for Doubt {
    fn from(diagnostic: &Diagnostic) -> Doubt {
        Doubt { code: diagnostic.code.id.into(), message: diagnostic.message.clone() }
    }
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "doubt {}: {}", self.code, self.message)
    }
}

/// How a command ends when its input is good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Everything was checked, and nothing failed: exit code 0.
    Done,
    /// Something failed: exit code 1.
    Failed,
    /// Nothing failed, but something is unknown or in doubt: exit code 3.
    Unknown,
}

impl Status {
    /// `done`, `failed` or `unknown`.
    pub fn word(self) -> &'static str {
        ["done", "failed", "unknown"][self as usize]
    }

    /// What is left of this status beside these doubts.
    pub(crate) fn given<T>(self, doubts: &[T]) -> Status {
        if self == Status::Done && !doubts.is_empty() { Status::Unknown } else { self }
    }

    /// A failure outweighs what is unknown, and that outweighs a pass.
    pub(crate) fn worst(all: impl IntoIterator<Item = Status>) -> Status {
        let weight = |status: &Status| match status {
            Status::Done => 0,
            Status::Unknown => 1,
            Status::Failed => 2,
        };
        all.into_iter().max_by_key(weight).unwrap_or(Status::Done)
    }
}

/// The codes that `allow` and `--allow` accept, each with whether the spec itself says so.
#[derive(Clone, Debug, Default)]
pub struct Allowed(std::collections::BTreeMap<String, bool>);

impl Allowed {
    pub fn add(&mut self, code: &str) {
        self.0.insert(code.to_ascii_uppercase(), true);
    }

    /// For `--allow`, which no compiled file keeps.
    pub fn add_for_this_run(&mut self, code: &str) {
        self.0.entry(code.to_ascii_uppercase()).or_insert(false);
    }

    pub fn has(&self, code: &str) -> bool {
        self.0.contains_key(code)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Those that the spec states.
    pub fn stated(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, is_stated)| **is_stated).map(|(code, _)| code.as_str())
    }
}

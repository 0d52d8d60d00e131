//! Readers for the files that users bring, over one decoding layer.

pub mod graph;
pub mod log;

use std::io::Read;
use std::path::Path;

use crate::diagnostic::{Diagnostic, Result, codes::usage::INTERNAL};

/// The whole text of a spec, as UTF-8 with `\n` line ends and no byte-order mark.
pub fn read_text(path: &Path, mut reader: impl Read) -> Result<String> {
    let mut text = String::new();
    let failed = |error| Diagnostic::new(INTERNAL, format!("{}: {error}", path.display()));
    reader.read_to_string(&mut text).map_err(failed)?;
    Ok(text)
}

/// The error for a file that cannot be opened or read.
pub fn unreadable(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(INTERNAL, format!("cannot read `{}`: {error}", path.display()))
}

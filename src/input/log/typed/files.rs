//! What reading Parquet and reading xlsx have in common.

use std::cell::Cell;
use std::fmt::Display;
use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use crate::base::diagnostic::codes::input::INPUT_TOO_LARGE;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::input::unreadable;

/// Both formats have their index at the end, and a host gives a file only from its start.
pub const MAX_WHOLE_BYTES: usize = 1 << 30;

thread_local!(static IS_CAUGHT: Cell<bool> = const { Cell::new(false) });

/// The rest of a file after its head.
pub fn whole(path: &Path, mut bytes: Vec<u8>, file: impl Read) -> Result<Vec<u8>> {
    let read = file.take(MAX_WHOLE_BYTES as u64).read_to_end(&mut bytes);
    read.map_err(|error| unreadable(path, &error))?;
    if bytes.len() > MAX_WHOLE_BYTES { Err(too_large(path, "is")) } else { Ok(bytes) }
}

pub fn too_large(path: &Path, verb: &str) -> Diagnostic {
    let message = format!("`{}` {verb} more than {} GiB", path.display(), MAX_WHOLE_BYTES >> 30);
    Diagnostic::new(INPUT_TOO_LARGE, message)
        .help("split it into several files, or export it as CSV")
}

/// Calls into a crate that panics at some kinds of damage. An error gives the cause.
pub fn caught<T, E: Display>(read: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    let outer = IS_CAUGHT.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    IS_CAUGHT.set(outer);
    match result {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(_) => Err("it is damaged, or has a type that socc does not read".into()),
    }
}

/// The readers of Parquet and xlsx panic at some kinds of damage, which socc turns into errors. This
/// installs a panic hook that prints nothing for those.
pub fn hide_caught_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_CAUGHT.get() {
            usual(info)
        }
    }));
}

//! What the command line needs beside the public items: the values of its options, its own errors,
//! and its files. None of this is promised to other programs.

use std::io::Read;
use std::path::Path;

use num_traits::ToPrimitive;

pub use super::findings::document;
pub use super::format::format_file;
pub use super::options::MAX_THREADS;
use super::{Error, Machine};
pub use crate::base::diagnostic::codes::network::UNCOUNTED_RELAY;
pub use crate::base::diagnostic::codes::usage;
pub use crate::base::diagnostic::{Diagnostic as Problem, counted};
use crate::base::host::Host;
use crate::base::number;
pub use crate::base::options::DEFAULT_CONFIDENCE;
use crate::base::options::MAX_SAMPLES;
use crate::base::source::Loader;
pub use crate::host::cleanup::{clean_up_on_signals, put_off_signal};
pub use crate::host::output_files::{refuse_overwriting, write_files};
use crate::input;
pub use crate::input::read_text;

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read>, Error> {
    let opened = if path == Path::new("-") { Machine.input() } else { Machine.open(path) };
    Ok(opened.map_err(|error| input::unreadable(path, &error))?)
}

/// A whole number, also as `1e6`.
pub fn run_count(text: &str) -> Result<u64, String> {
    let whole = number::parse(text).ok().filter(|count| count.is_integer());
    whole
        .and_then(|count| count.to_u64())
        .filter(|count| (1..=MAX_SAMPLES).contains(count))
        .ok_or_else(|| {
            format!(
                "expected a whole number from 1 to {}",
                counted(MAX_SAMPLES as usize, "run", "runs")
            )
        })
}

/// A number between 0 and 1.
pub fn share(text: &str) -> Result<f64, String> {
    let value = number::parse(text).ok().map(|value| number::to_float(&value));
    value
        .filter(|value| 0.0 < *value && *value < 1.0)
        .ok_or("expected a number above 0 and below 1".into())
}

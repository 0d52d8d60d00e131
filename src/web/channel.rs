//! All that the module imports from the page: bytes in, messages out, and the time.

use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Diagnostic, Error};

/// In one list. Errors come first, and a doubt beyond these still counts in the status.
pub const MOST_DIAGNOSTICS: usize = 100;

mod page {
    #[cfg_attr(target_family = "wasm", link(wasm_import_module = "page"))]
    unsafe extern "C" {
        /// Gives the number of bytes written, which is 0 at the end and negative for an error.
        pub fn read_blob(blob: u32, offset: f64, into: *mut u8, most: usize) -> i32;
        pub fn send_json(start: *const u8, length: usize);
        pub safe fn steady_milliseconds() -> f64;
        pub safe fn unix_milliseconds() -> f64;
    }
}

/// Bytes that the page holds. They are read piece by piece, so a log need not fit in memory.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Blob(u32);

impl Blob {
    pub const REQUEST: Blob = Blob(0);

    pub fn reader(self) -> impl Read + Send {
        Reader { blob: self, offset: 0 }
    }
}

struct Reader {
    blob: Blob,
    offset: u64,
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let (blob, offset) = (self.blob.0, self.offset as f64);
        // SAFETY: the page writes no more than `into.len()` bytes.
        let count = unsafe { page::read_blob(blob, offset, into.as_mut_ptr(), into.len()) };
        let count = usize::try_from(count)
            .map_err(|_| io::Error::other("it has changed or moved since it was added here"))?;
        self.offset += count as u64;
        Ok(count)
    }
}

pub fn clock() -> Duration {
    Duration::from_secs_f64(page::steady_milliseconds() / 1000.0)
}

pub fn today() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(page::unix_milliseconds() as u64)
}

pub fn send(message: Value) {
    let text = message.to_string();
    // SAFETY: the page only reads these bytes, and only during the call.
    unsafe { page::send_json(text.as_ptr(), text.len()) }
}

/// Says why a section of the results is missing.
pub fn send_error(section: &str, error: &Error) {
    send(json!({"kind": "error", "section": section, "diagnostics": listed(error.diagnostics())}));
}

pub fn listed(diagnostics: &[Diagnostic]) -> Value {
    diagnostics.iter().take(MOST_DIAGNOSTICS).map(described).collect()
}

fn described(diagnostic: &Diagnostic) -> Value {
    let places = diagnostic.places().into_iter().map(|place| {
        json!({
            "file": place.file,
            "line": place.line,
            "column": place.column,
            "label": place.label,
            "bytes": place.span.map(|span| span.len()),
        })
    });
    json!({
        "severity": diagnostic.severity(),
        "code": diagnostic.code(),
        "isDoubt": diagnostic.is_doubt(),
        "message": diagnostic.message(),
        "places": Value::from_iter(places),
        "notes": diagnostic.notes(),
        "help": diagnostic.help(),
    })
}

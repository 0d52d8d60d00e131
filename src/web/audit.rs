//! Runs monitors over a log, and keeps as much of the outcome as a page can show.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::channel::{MOST_DIAGNOSTICS, listed, send};
use crate::results::Sentence;
use crate::{Error, Event, Log, MonitorOptions, Monitors};

/// Of each kind.
const MOST_FINDINGS: usize = 500;

/// The first findings of one kind, and the number of all.
#[derive(Default, serde::Serialize)]
struct Sample {
    first: Vec<Value>,
    count: u64,
}

impl Sample {
    fn add(&mut self, text: Sentence, place: Option<(&Path, usize)>) {
        self.count += 1;
        if self.first.len() < MOST_FINDINGS {
            let place = place.map(|(file, line)| json!({"file": file, "line": line}));
            self.first.push(json!({"text": text.to_string(), "place": place}));
        }
    }
}

/// Drops the line of each verdict, and keeps the summary that follows them.
#[derive(Default)]
struct Summary {
    line: Vec<u8>,
    text: Option<String>,
}

impl Write for Summary {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") {
                if self.line.starts_with(b"after ") && self.line.ends_with(b":\n") {
                    self.text = Some(String::new());
                }
                if let Some(text) = &mut self.text {
                    *text += &String::from_utf8_lossy(&self.line);
                }
                self.line.clear();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn run(monitors: &Monitors, log: Log, options: &MonitorOptions) -> Result<(), Error> {
    let [mut violated, mut pending, mut waived] = <[Sample; 3]>::default();
    let (mut summary, mut diagnostics) = (Summary::default(), Vec::new());
    let audit = monitors.run(log, options, &mut summary, |event| match event {
        Event::Case { violated: None, text, place, .. } => pending.add(text, place),
        Event::Case { waived: reason, text, place, .. }
        | Event::Settled { is_violation: true, waived: reason, text, place, .. } => {
            if reason.is_some() { &mut waived } else { &mut violated }.add(text, place)
        }
        Event::Diagnostic(remark) if diagnostics.len() < MOST_DIAGNOSTICS => {
            diagnostics.push(remark.clone())
        }
        _ => {}
    })?;
    send(json!({
        "kind": "audit",
        "status": audit.status.word(),
        "violations": audit.violations,
        "violated": violated,
        "pending": pending,
        "waived": waived,
        "summary": summary.text,
        "diagnostics": listed(&diagnostics),
    }));
    Ok(())
}

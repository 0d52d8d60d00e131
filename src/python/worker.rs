//! Runs a call on a thread of its own, so that Python's thread can show progress and hear Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;

use super::results::raise;
use crate::{Cancel, Error, Progress};

const TICK: Duration = Duration::from_millis(50);
/// A few stages never look at their `Cancel`. After this long, they are left to end alone.
const GRACE: Duration = Duration::from_millis(400);

/// What the work passes on to its options.
pub struct Watch {
    pub cancel: Cancel,
    pub progress: Progress,
}

pub fn run<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Watch) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (cancel, counts) = (Cancel::default(), Arc::new([0, 0].map(AtomicU64::new)));
    let reported = counts.clone();
    let progress = Progress::new(move |done, total| {
        reported[0].store(done, Relaxed);
        reported[1].store(total, Relaxed);
    });
    let (watch, (sender, mut receiver)) =
        (Watch { cancel: cancel.clone(), progress }, mpsc::channel());
    let thread = std::thread::Builder::new().spawn(move || _ = sender.send(work(&watch)))?;
    let mut wait = |time| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    let mut bar = None;
    let ended = loop {
        match wait(TICK) {
            Ok(result) => break result.map_err(|error| raise(py, &error)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().err().unwrap_or(Box::new("no result")))
            }
        }
        let [done, total] = counts.each_ref().map(|count| count.load(Relaxed));
        if let Err(interruption) = py.check_signals().and_then(|()| show(py, &mut bar, done, total))
        {
            cancel.cancel();
            _ = wait(GRACE);
            break Err(interruption);
        }
    };
    bar.map(|bar| bar.call_method0("close")).transpose()?;
    ended
}

fn show<'py>(
    py: Python<'py>,
    bar: &mut Option<Bound<'py, PyAny>>,
    done: u64,
    total: u64,
) -> PyResult<()> {
    let bar = match bar {
        Some(bar) => bar,
        None => bar.insert(py.import("socc._progress")?.call_method0("Bar")?),
    };
    bar.call_method1("update", (done, total)).map(drop)
}

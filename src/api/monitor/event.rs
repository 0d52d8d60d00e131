//! What a run of monitors tells its caller.

use std::fmt;
use std::path::Path;

use crate::api::{Diagnostic, Doubt, Status};

/// What happens while a log is monitored.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// An instance of a monitor has reached its verdict.
    #[non_exhaustive]
    Settled {
        /// The record that settled it, counted from 1; 0 for the empty log.
        step: u64,
        /// The monitor's name.
        monitor: &'a str,
        /// The value of its `per` field.
        key: Option<&'a str>,
        /// `true` or `false`.
        verdict: bool,
        /// Whether it is a violation of a root monitor. That of an `each` is told by its cases instead.
        is_violation: bool,
        /// The verdict as `socc monitor` words it.
        text: Sentence<'a>,
        /// The file and the line of that record.
        place: Option<(&'a Path, usize)>,
        /// The reason of the waiver that covers it.
        waived: Option<&'a str>,
    },
    /// A case of an `each` is violated, or is still pending at the end.
    #[non_exhaustive]
    Case {
        /// The monitor's name.
        monitor: &'a str,
        /// Its variables, without `?`, and their values.
        values: &'a [(&'a str, String)],
        /// The values together, as a waiver spells them.
        key: &'a str,
        /// The step of the record that opened it.
        trigger: u64,
        /// The time of that record, as RFC 3339.
        opened: Option<&'a str>,
        /// The file and the line of that record.
        place: Option<(&'a Path, usize)>,
        /// The step that violated it, or `None` if it is pending.
        violated: Option<u64>,
        /// Its deadline, as RFC 3339.
        due: Option<&'a str>,
        /// The case as `socc monitor` words it.
        text: Sentence<'a>,
        /// The reason of the waiver that covers it.
        waived: Option<&'a str>,
    },
    /// A warning or a note about the log.
    Diagnostic(&'a Diagnostic),
}

/// An [`Event`] in words, which cost nothing until they are displayed.
///
/// ```
/// let monitors = socc::Monitors::load("fixtures/parking.spec", None, &Default::default())?;
/// let (log, mut found) = (socc::Log::open(["fixtures/logs/parking.csv"])?, Vec::new());
/// monitors.run(log, &Default::default(), std::io::sink(), |event| {
///     if let socc::Event::Settled { is_violation: true, text, .. } = event {
///         found.push(text.to_string());
///     }
/// })?;
/// assert_eq!(found, ["step 6, line 7: exit[EF-3] is false (violation): leave, !pay, spaces is false"]);
/// # Ok::<(), socc::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Sentence<'a>(pub(super) &'a dyn Fn() -> String);

impl fmt::Display for Sentence<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0())
    }
}

impl fmt::Debug for Sentence<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.0(), formatter)
    }
}

/// What a run of monitors came to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Audit {
    /// `Unknown` if no violation was found, but a root monitor has a doubt, or the run was stopped
    /// before the log's end.
    pub status: Status,
    /// The root monitors' false instances and violated cases, without those that are waived.
    pub violations: usize,
    /// What each monitor checked. It is empty if the run was stopped.
    pub coverage: Vec<Coverage>,
}

/// How much of a log one monitor saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coverage {
    /// The monitor's name.
    pub monitor: String,
    /// What it came to.
    pub status: Status,
    /// Its share of the audit's `violations`.
    pub violations: usize,
    /// The records that its `where` kept.
    pub records: u64,
    /// Each of its propositions, and in how many of those records it was true.
    pub matched: Vec<(String, u64)>,
    /// The doubts that bear on it or on its inputs.
    pub doubts: Vec<Doubt>,
}

//! The library's public items: all that a command can do. Everything else in the crate is private
//! and free to change. `editor` and `front` are for socc's own front ends alone.

mod check;
mod ci;
mod compile;
mod conduct;
mod constants;
mod diagnostic;
mod doctor;
mod dot;
mod doubts;
pub mod editor;
mod engines;
mod explain;
mod exposure;
mod findings;
mod format;
pub mod front;
mod learn;
mod manifests;
mod meter;
mod monitor;
mod negotiate;
mod options;
mod repair;
mod report;
mod simulate;
mod spec;
mod sweep;
mod verdict;

pub use check::Answer;
pub use compile::{CompileOptions, Compiled, File, Target};
pub use conduct::Renegotiation;
pub use diagnostic::{Diagnostic, Error};
pub use doctor::doctor;
pub use explain::ExplainOptions;
pub use findings::Findings;
pub use format::format;
pub use learn::LearnOptions;
pub use monitor::{
    Audit, Clock, Coverage, Event, Log, MonitorOptions, Monitors, OutputFormat, TestOptions,
};
pub use options::{CheckOptions, duration};
pub use repair::{Repair, RepairOptions};
pub use report::{Report, ReportOptions};
pub use simulate::SimulateOptions;
pub use spec::{LoadOptions, Spec};
pub use sweep::Sweep;
pub use verdict::{verdict, verdict_with};

pub use crate::base::answer::Verdict;
pub use crate::base::budget::Cancel;
pub use crate::base::diagnostic::Severity;
pub use crate::base::doubt::{Doubt, Status};
pub use crate::base::options::{Engine, Progress, Solver};
pub use crate::host::{Machine, Memory};
#[cfg(feature = "formats")]
pub use crate::input::log::typed::hide_caught_panics;
pub use crate::probability::repair::{ChangeKinds, Minimise};

/// What the commands find. Their JSON is made from these types, so its keys are mostly their fields.
pub mod results {
    pub use super::conduct::Conduct;
    pub use super::explain::Explained;
    pub use super::exposure::ExplainedMonitor;
    pub use super::monitor::{Difference, Sentence, Tested};
    pub use super::negotiate::{Gap, Negotiation};
    pub use crate::base::diagnostic::Place;
    pub use crate::base::evidence::*;
    pub use crate::base::figure::Figure;
    pub use crate::model::policy::{Outcome as Agreement, Terms};
    pub use crate::monitor::exposure::findings::*;
    pub use crate::probability::learn::{Estimate, Estimates};
    pub use crate::probability::repair::findings::{
        ChangeView as Change, Changed, CurvePoint, Outcome, Repair as Remedy,
    };
    pub use crate::probability::risk::findings::{
        Explanation, Exposure, Heading, PartView as Part, Percentiles, Ranking, Removal,
        RouteView as Route, StepView as Step,
    };
}

/// Tables and graphs in memory, which [`Memory`] takes in place of files.
pub mod data {
    pub use crate::base::data::{Edges, Frame, Graph, Records, Value};
    #[cfg(feature = "formats")]
    pub use crate::input::log::typed::Batches;
}

/// What it takes to write a [`Host`](environment::Host) of your own.
pub mod environment {
    pub use crate::base::host::{
        Call, Finished, Host, Installed, Metadata, Missing, Reserved, ScratchFile, Tool,
        Unwritable, Workspace,
    };
    pub use crate::base::source::Loader;
}

//! `socc monitor`.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::spec_args::{SpecArgs, name_and_value};
use super::{Outcome, terminal};
use crate::api::front::{self, Problem, usage};
use crate::api::{Clock, Event, Log, MonitorOptions, Monitors, OutputFormat, duration};

const EXAMPLES: &str = "\
Examples:
  socc monitor net.spec audit.csv
  socc monitor trail.spec exports/ --until now --format sarif > audit.sarif
  socc monitor trail.spec exports/ --until end --state trail.state
  tail -f app.jsonl | socc monitor net.monitor.json --late 15min --json
  socc monitor lot.spec spaces.csv --node spaces |
    socc monitor lot.spec exit.csv --node exit --input spaces=-

The exit code is 1 if a root monitor is false. `unknown` is a normal verdict and gives 0. It is 3 if
no violation was found, but socc doubts that it read the log as it was meant.";

/// Check a log against the monitors of a spec or of a compiled configuration
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("path", |path| path.index(1).help("The spec, or a configuration that `compile` wrote")))]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,

    /// Files and folders, which are merged by time [default: standard input]
    #[arg(value_name = "LOG", index = 2)]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    reading: LogArgs,

    /// Go on from where the last run with this file ended, and leave it for the next
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// What lets deadlines pass
    #[arg(long, value_enum, default_value_t)]
    clock: Clock,

    /// How many threads run the rules; the output is the same on any number [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=front::MAX_THREADS as i64))]
    threads: Option<u16>,

    /// The form of the results
    #[arg(long, value_enum)]
    format: Option<OutputFormat>,

    /// Run this monitor alone, and write its verdict stream
    #[arg(long, value_name = "NAME", conflicts_with = "monitors")]
    node: Option<String>,

    /// Read the verdicts of one of the node's inputs from a file, a pipe or `-`
    #[arg(long = "input", value_name = "OTHER=FILE", value_parser = name_and_value)]
    inputs: Vec<(String, String)>,
}

/// The options of every command that reads a log.
#[derive(clap::Args)]
pub struct LogArgs {
    /// The log is complete up to this time, to `now`, or to its `end`
    #[arg(long, value_name = "TIME", value_parser = limit)]
    until: Option<String>,

    /// The date by which waivers end and deadlines are overdue [default: the system's]
    #[arg(long, value_name = "DATE", value_parser = instant)]
    today: Option<String>,

    /// Order a whole stream by time, as files always are
    #[arg(long)]
    sort: bool,

    /// Order a stream by time, holding each record back this long
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with = "sort")]
    late: Option<Duration>,

    /// A table of accepted violations, with `monitor`, `key`, `until`, `reason` and perhaps `opened`
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,

    /// Read a table from this file; may be repeated
    #[arg(long = "table", value_name = "NAME=FILE", value_parser = name_and_value)]
    tables: Vec<(String, String)>,

    /// Run only this monitor and its inputs; may be repeated
    #[arg(long = "monitor", value_name = "NAME")]
    pub monitors: Vec<String>,
}

fn instant(text: &str) -> Result<String, String> {
    MonitorOptions::instant(text).map(|_| text.to_owned())
}

fn limit(text: &str) -> Result<String, String> {
    MonitorOptions::limit(text, 0).map(|_| text.to_owned())
}

impl LogArgs {
    pub fn options(self) -> MonitorOptions {
        let LogArgs { until, today, sort, late, waivers, tables, .. } = self;
        let tables = tables.into_iter().map(|(name, path)| (name, path.into())).collect();
        MonitorOptions { until, today, sort, late, waivers, tables, ..MonitorOptions::default() }
    }
}

pub fn run(args: Args) -> Outcome {
    let Args { spec, mut logs, reading, state, clock, threads, format, node, inputs } = args;
    let text = spec.read()?;
    let mut monitors = Monitors::parse(spec.name(), &text, node.as_deref(), &spec.options())?;
    if !reading.monitors.is_empty() {
        monitors = monitors.only(&reading.monitors)?;
    }
    spec.remark(monitors.diagnostics())?;
    if logs.is_empty() && monitors.need_log() {
        logs.push("-".into());
    }
    let options = MonitorOptions {
        inputs: inputs.into_iter().map(|(monitor, path)| (monitor, path.into())).collect(),
        format: format.unwrap_or(if spec.json { OutputFormat::Json } else { OutputFormat::Text }),
        deny_warnings: spec.deny_warnings,
        state,
        clock,
        threads: threads.map(usize::from),
        ..reading.options()
    };
    if options.format == OutputFormat::Json {
        terminal::use_json_diagnostics();
    }
    let streams = options.inputs.iter().chain(&options.tables).map(|(_, path)| path);
    read_once(streams.chain(&logs).chain(&options.waivers).chain([&spec.path]))?;

    // A document waits until the run can no longer end in an error, but not for the state.
    let (mut document, mut stdout) = (Vec::new(), io::stdout().lock());
    let is_document = matches!(options.format, OutputFormat::Sarif | OutputFormat::Junit)
        && options.state.is_none();
    let output: &mut dyn io::Write = if is_document { &mut document } else { &mut stdout };
    let log = Log::open(&logs)?;
    // What has come through a stream cannot be read again, so it must not be lost to a signal.
    let saves_on_signal = options.state.is_some() && log.has_stream() && !options.sort;
    let run = || {
        monitors.run(log, &options, output, |event| {
            if let Event::Diagnostic(remark) = event {
                terminal::show(std::slice::from_ref(remark));
            }
        })
    };
    let audit = if saves_on_signal { front::put_off_signal(&options.stop, run) } else { run() }?;
    terminal::finish(&String::from_utf8_lossy(&document), audit.status.into())
}

/// Refuses `-` in two places.
pub fn read_once<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Outcome<()> {
    if paths.filter(|&path| path == Path::new("-")).count() > 1 {
        let error = Problem::new(usage::BAD_OPTION, "standard input can be read only once");
        Err(error.help("name a file or a named pipe for the log or for the other input"))?;
    }
    Ok(())
}

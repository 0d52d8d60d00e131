//! One run: passes what happens on to the output and to the caller.

use std::io::{self, Write};
use std::path::PathBuf;

use super::event::Sentence;
use super::log::may_be_endless;
use super::state::StateFile;
use super::{Audit, Clock, Coverage, Event, Log, MonitorOptions, Monitors, OutputFormat};
use crate::api::meter::Meter;
use crate::api::options::threads;
use crate::api::{self, Severity, Status};
use crate::base::diagnostic::codes::monitor::STUCK_INSTANCE;
use crate::base::diagnostic::codes::usage;
use crate::base::diagnostic::{Diagnostic, Result, counted};
use crate::input::log::time;
use crate::input::waivers::Waivers;
use crate::monitor::run::{self, Case, Listener, Stop};
use crate::report::trail::Trail;
use crate::report::verdicts::{Printer, Style};
use crate::report::{junit, sarif};

/// Where the output holds only verdicts, this many stuck instances get a note each.
const STUCK_NOTES: usize = 20;

pub struct Session<'a> {
    monitors: &'a Monitors,
    options: &'a MonitorOptions,
    on_event: &'a mut dyn FnMut(Event),
    printer: Printer<'a>,
    trail: Trail,
    waivers: Waivers,
    keeps_all: bool,
    may_be_endless: bool,
    warnings: usize,
    is_output_closed: bool,
    stuck: usize,
}

impl<'a> Session<'a> {
    pub fn new(
        monitors: &'a Monitors,
        (log, files): (&Log, Vec<PathBuf>),
        options: &'a MonitorOptions,
        keeps_all: bool,
        output: &'a mut dyn Write,
        on_event: &'a mut dyn FnMut(Event),
    ) -> Result<Self> {
        let bad = |problem, advice| Err(Diagnostic::new(usage::BAD_OPTION, problem).help(advice));
        let style = match (options.format, monitors.config.node) {
            (OutputFormat::Sarif | OutputFormat::Junit | OutputFormat::Csv, true) => {
                return bad("a node writes its verdict stream", "leave out `--format` or `--node`");
            }
            (_, true) => Style::Stream,
            (OutputFormat::Text, _) => Style::Text,
            (OutputFormat::Json, _) => Style::Json,
            (OutputFormat::Csv, _) => Style::Csv,
            (OutputFormat::Sarif | OutputFormat::Junit, _) => Style::Silent,
        };
        if files.is_empty() && monitors.need_log() {
            return bad("these monitors need a log", "name its files or folders");
        }
        let inputs = options.inputs.iter();
        Ok(Session {
            monitors,
            options,
            on_event,
            printer: Printer::new(style, output),
            trail: Trail::new(files, &monitors.config, keeps_all || style == Style::Silent),
            waivers: options.read_waivers(&monitors.host)?,
            may_be_endless: log.has_stream()
                || inputs.into_iter().any(|(_, path)| may_be_endless(&*monitors.host, path)),
            keeps_all,
            warnings: 0,
            is_output_closed: false,
            stuck: 0,
        })
    }

    /// After an error the verdicts so far still go out, but no document does.
    pub fn run(mut self, mut log: Log, state: Option<StateFile>) -> Result<(Audit, Trail)> {
        self.listen(&mut log)?;
        let (waivers, host) = (self.waivers.clone(), self.monitors.host.clone());
        let new_file = move || host.scratch_file();
        let (monitors, options) = (self.monitors, self.options);
        let now = || monitors.now();
        let earlier = state.as_ref().and_then(|state| state.earlier.as_ref());
        let tables = monitors.read_tables(options, &mut self.trail)?;
        let mut settings = options.settings(&now, &waivers, &tables, &new_file, earlier)?;
        settings.surveys_files = self.keeps_all;
        settings.threads = threads(options.threads, &*monitors.host)?.unwrap_or(1);
        // `pause` ends a cancelled run, so that the violations found until then are kept.
        let meter = Meter::new(&Default::default(), &self.options.progress);
        let mut inputs = log.into_inputs(self.options.streams(&self.monitors.host)?, meter);
        inputs.remarks.extend(state.iter().flat_map(|state| state.remarks.clone()));
        self.trail.until = settings.until.and_then(run::Until::time);
        let ran = run::run(&self.monitors.config, inputs, &settings, &mut self);
        let mut left = None;
        let ended = ran.and_then(|mut ending| {
            let records = std::mem::take(&mut ending.records_by_file);
            left = ending.state.take().map(|state| (state, records));
            self.end(ending)
        });
        let flushed = self.printer.flush();
        if let Err(Stop::Error(error)) = ended.and(self.check(flushed)) {
            return Err(error);
        }
        match (state, left) {
            (Some(state), _) if self.is_output_closed => return Err(state.unheard()),
            (Some(state), Some((left, records))) => state.save(left, &records)?,
            _ => {}
        }
        let coverage = self.trail.results().map(|result| Coverage {
            monitor: result.tally.name.clone(),
            status: result.status(),
            violations: result.violations(),
            records: result.tally.records,
            matched: result.tally.matched.clone(),
            doubts: result.doubts.clone(),
        });
        let (status, violations) = (self.trail.status(), self.trail.violations());
        let audit = Audit { status, violations, coverage: coverage.collect() };
        Ok((audit, self.trail))
    }

    /// A stream is watched where something must happen while it is silent.
    fn listen(&self, log: &mut Log) -> Result<()> {
        let MonitorOptions { clock, state, sort, stop, .. } = self.options;
        let is_live = log.has_stream() && !sort;
        let is_watched = is_live && (state.is_some() || *clock == Clock::Wall) && log.listen(stop);
        let problem = match clock {
            Clock::Log => return Ok(()),
            _ if !is_live => "it is for a stream that is monitored as it comes",
            _ if !is_watched => "it needs a thread that can wait for the stream",
            _ if !self.options.inputs.is_empty() => "a node with inputs goes by their steps",
            _ => return Ok(()),
        };
        Err(Diagnostic::new(usage::BAD_OPTION, format!("cannot use `--clock wall`: {problem}"))
            .help("`--until now` moves the clock once the log has ended"))
    }

    fn end(&mut self, ending: run::Ending) -> Result<(), Stop> {
        let names = Vec::from_iter(self.monitors.origins.iter().map(|origin| &*origin.name));
        let is_left_out = |name: &str| {
            !names.contains(&name)
                && self.monitors.config.document.monitors.iter().any(|it| it.name == name)
        };
        let remarks = ending.waivers.remarks(ending.now, &names, is_left_out);
        remarks.into_iter().for_each(|remark| self.remark(remark));
        self.trail.end(ending);
        let is_denied = self.options.deny_warnings && self.warnings > 0;
        let subjects = || self.trail.subjects(&self.monitors.origins);
        let written = match self.options.format {
            _ if is_denied && !matches!(self.printer.style, Style::Text | Style::Json) => Ok(()),
            OutputFormat::Sarif => sarif::write(&subjects(), self.printer.output()),
            OutputFormat::Junit => junit::write("monitor", &subjects(), self.printer.output()),
            OutputFormat::Text | OutputFormat::Json | OutputFormat::Csv => {
                self.printer.summary(&self.trail)
            }
        };
        if is_denied {
            let message = format!("the log drew {}", counted(self.warnings, "warning", "warnings"));
            let error = Diagnostic::new(usage::WARNINGS_DENIED, message);
            Err(error.help("mend the log or the spec, or run without `--deny-warnings`"))?;
        }
        self.check(written)
    }

    /// Without a reader, files are still read on in silence, so that the status is the true one.
    fn check(&mut self, written: io::Result<()>) -> Result<(), Stop> {
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_output_closed = true,
            Err(error) => {
                Err(Diagnostic::new(
                    usage::CANNOT_WRITE,
                    format!("cannot write to standard output: {error}"),
                ))?;
            }
            Ok(()) => {}
        }
        if self.is_output_closed {
            self.printer.style = Style::Silent;
            if self.may_be_endless || self.trail.status() == Status::Failed {
                return Err(Stop::Abandoned);
            }
        }
        Ok(())
    }

    fn note_stuck(&mut self, event: &run::Event) {
        self.stuck += 1;
        let note = || Diagnostic::new(STUCK_INSTANCE, self.trail.wording().verdict(event, None));
        match self.stuck {
            ..STUCK_NOTES => self.remark(note()),
            STUCK_NOTES => self.remark(note().note("more of these are not shown")),
            _ => {}
        }
    }
}

impl Listener for Session<'_> {
    fn event(&mut self, event: &run::Event, waiver: Option<usize>) -> Result<(), Stop> {
        let &run::Event { step, monitor, key, .. } = event;
        if event.is_violation {
            self.trail.add_verdict(event, waiver)?;
        }
        if event.is_stuck && self.printer.style != Style::Text {
            self.note_stuck(event);
        }
        let waived = waiver.map(|index| &*self.waivers.all[index].reason);
        if let Some(verdict) = event.verdict.known().filter(|_| !event.is_repeat) {
            let place = event.place.map(|place| self.trail.wording().file_and_line(place));
            (self.on_event)(Event::Settled {
                step,
                monitor,
                key,
                verdict,
                is_violation: event.is_violation && !event.is_each,
                text: Sentence(&|| self.trail.wording().verdict(event, waived)),
                place,
                waived,
            });
        }
        let written = self.printer.verdict(event, waived, self.trail.wording());
        self.check(written)
    }

    fn case(&mut self, case: &Case, waiver: Option<usize>) -> Result<(), Stop> {
        self.trail.add_case(case, waiver)?;
        let waived = waiver.map(|index| &*self.waivers.all[index].reason);
        (self.on_event)(Event::Case {
            monitor: case.monitor,
            values: &case.values,
            key: &case.key(),
            trigger: case.trigger.step,
            opened: case.trigger.time.map(time::show).as_deref(),
            place: case.trigger.place.map(|place| self.trail.wording().file_and_line(place)),
            violated: case.violated.map(|at| at.step),
            due: case.due.map(time::show).as_deref(),
            text: Sentence(&|| self.trail.wording().case(case, waived)),
            waived,
        });
        let written = self.printer.case(case, waived, self.trail.wording());
        self.check(written)
    }

    fn remark(&mut self, remark: Diagnostic) {
        if !self.monitors.config.allowed.has(remark.code.id) {
            self.warnings += usize::from(remark.severity() == Severity::Warning);
            // Keeps the output and the remarks in order. A failure comes up again at the next write.
            let _ = self.printer.flush();
            (self.on_event)(Event::Diagnostic(&api::Diagnostic::new(
                remark,
                &self.monitors.sources,
            )));
        }
    }

    fn pause(&mut self, through: u64) -> Result<(), Stop> {
        let written = self.printer.pause(through);
        self.check(written)?;
        if self.options.cancel.is_cancelled() { Err(Stop::Abandoned) } else { Ok(()) }
    }
}

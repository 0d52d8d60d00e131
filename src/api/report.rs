//! The HTML report.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::{
    Answer, CheckOptions, Error, MonitorOptions, Monitors, Severity, Spec, Status, Sweep, Verdict,
};
use crate::base::diagnostic::codes::usage;
use crate::base::diagnostic::{Diagnostic, Result, counted};
use crate::base::figure::Figure;
use crate::base::source::Sources;
use crate::base::{number, output};
use crate::model::{AgentId, Fact, Secret};
use crate::monitor::export::{MonitorPicture, pictures};
use crate::network::doubts::Subject;
use crate::network::{Formula, Measure, Query};
use crate::probability::risk::findings::Section;
use crate::probability::risk::{self, Topic};
use crate::probability::{ranges, repair};
use crate::report::page::{self, Page};
use crate::report::trail::Trail;
use crate::spec;

/// Unless the user chooses them.
const MOST_MESSAGES: usize = 4;
/// The rest are on standard error.
const MOST_WARNINGS: usize = 10;

/// The options of `socc report`. Start from `default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// Plots the checks over these values of a constant.
    pub sweep: Option<Sweep>,
    /// The messages whose networks are shown; if there is none, socc chooses.
    pub messages: Vec<String>,
    /// The agent whose route is marked; by default the outsider at most risk.
    pub to: Option<String>,
    /// How the answers are found.
    pub engines: CheckOptions,
    /// The files and folders of a log, whose audit is added to the page.
    pub logs: Vec<PathBuf>,
    /// How that log is monitored.
    pub monitoring: MonitorOptions,
    /// The monitors to audit it with, as with `--monitor`; if there is none, all.
    pub monitors: Vec<String>,
}

/// What [`Spec::report`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// One page, with no script and nothing to fetch.
    pub html: String,
    /// The answer to each check.
    pub answers: Vec<Answer>,
    /// What the checks and the audit come to together.
    pub status: Status,
    /// The warnings and notes about the log.
    pub diagnostics: Vec<super::Diagnostic>,
    /// The files of the tables that were read.
    pub(crate) tables: Vec<PathBuf>,
}

impl Spec {
    /// The page that `socc report` would write.
    ///
    /// ```
    /// let report = socc::Spec::load("fixtures/boss.spec", &[])?.report(&Default::default())?;
    /// assert!(report.html.contains(&report.answers[0].name));
    /// # Ok::<(), socc::Error>(())
    /// ```
    pub fn report(&self, options: &ReportOptions) -> Result<Report, Error> {
        let model = &self.inner.model;
        if model.checks.is_empty() && model.posts.is_empty() && model.monitors.is_empty() {
            Err(Diagnostic::new(
                usage::NOTHING_TO_DO,
                "the spec has no checks, posts or monitors",
            )
            .help("add one, such as `check leak: P=? [ F jim received gripe ];`"))?;
        }
        let (mut notes, mut diagnostics, mut audited, mut page) =
            (Vec::new(), Vec::new(), None, Page::default());
        // A log without monitors is an error, which compiling them gives.
        let has_log = !options.logs.is_empty();
        let monitors = (has_log || !model.monitors.is_empty()).then(|| self.monitors(None));
        let monitors = monitors.transpose()?;
        if let Some(monitors) = monitors.as_ref().filter(|_| has_log) {
            let chosen = (&options.monitors[..], self.dependencies());
            let mut audit = monitors.audit(chosen, &options.logs, &options.monitoring)?;
            let constants =
                self.options.constants.iter().map(|(name, value)| format!("-D {name}={value}"));
            audit.evidence.options.extend(constants);
            (diagnostics, audited) = (audit.remarks, Some(audit.status));
            (page.trail, page.evidence) = (Some(audit.trail), audit.evidence);
        }
        let tables = page.trail.iter().flat_map(Trail::table_files).collect();
        // The audit shows its rules, so only automata are left to draw.
        let is_shown = |it: &MonitorPicture| {
            audited.is_none() || (!it.automata.is_empty() && options.monitors.is_empty())
        };
        let (topics, to) = self.run(|spec| subjects(spec, options, &mut notes))?;
        let sweep = options.sweep.as_ref().map(|it| self.plot(it, &options.engines)).transpose()?;
        let (answers, checks) = self.answer_all(&options.engines)?;
        let html = self.run(|spec| {
            let sections =
                sections(self, (topics, to), &known(spec, &answers)?, options, &mut notes)?;
            let failure = |secret: &Secret| {
                let mut failed = answers.iter().filter(|it| it.verdict == Verdict::Fails);
                failed.find(|it| it.name == secret.leak_check()).map(|it| &it.inner)
            };
            let engines = options.engines.for_risks(self.host())?;
            let mut repairs = repair::of_failed_secrets(spec, failure, &engines, &mut notes)?;
            for found in &mut repairs {
                let doubts = self.doubts_about_repair(found, &engines, &options.engines.cancel)?;
                found.add_doubts(doubts.iter().map(|doubt| (&doubt.inner).into()));
            }
            let remarks = spec.remarks.iter().chain(diagnostics.iter().map(|each| &each.inner));
            let config = monitors.as_ref().map(|it| &it.config);
            let networks = config.map(|it| self.monitor_networks(it, &options.engines, &mut notes));
            let mut monitors = config.map(pictures).unwrap_or_default();
            let is_of_secret = |name: &str| model.secrets.iter().any(|it| it.monitor() == name);
            monitors.retain(|it| is_shown(it) && !is_of_secret(&it.name));
            let data = spec.dependencies.iter().filter(|path| !spec.sources.has(path));
            let is_sampled =
                |it: &Answer| it.inner.number.as_ref().is_some_and(|it| it.samples.is_some());
            let has_runs = !sections.is_empty() || answers.iter().any(is_sampled);
            output::render(&Page {
                data: data
                    .filter_map(|path| Some(path.file_name()?.to_string_lossy().into()))
                    .collect(),
                seed: has_runs.then_some(options.engines.seed),
                networks: networks.unwrap_or_default(),
                title: &spec.stem,
                defines: &self.options.constants,
                warnings: warnings(remarks, &spec.sources),
                checks,
                sweep,
                sections,
                repairs,
                notes,
                monitors,
                ..page
            })
        })?;

        let status = Status::worst(audited.into_iter().chain([Status::of(&answers)]));
        Ok(Report { html: output::visible(&html), answers, status, diagnostics, tables })
    }

    fn plot(&self, sweep: &Sweep, options: &CheckOptions) -> Result<page::Sweep, Error> {
        let mut points = Vec::new();
        for (value, spec) in sweep.values.iter().zip(self.sweep(sweep)) {
            points.push((number::to_float(value), spec?.answer_all(options)?.1));
        }
        Ok(page::Sweep { constant: sweep.constant.clone(), points })
    }

    /// Every check's answer, and the same for the page.
    fn answer_all(
        &self,
        options: &CheckOptions,
    ) -> Result<(Vec<Answer>, Vec<page::Outcome>), Error> {
        let both = self.inner.model.checks.iter().enumerate().map(|(index, check)| {
            let answer = self.answer(index, options)?;
            let found = &answer.inner;
            let sampled = found.number.as_ref().and_then(|it| Some((it.to_string(), it.samples?)));
            let (sampled, runs) = sampled.unzip();
            let runs = runs.map(|runs| format!(", {}", counted(runs as usize, "run", "runs")));
            let outcome = page::Outcome {
                name: found.name.clone(),
                source: self.inner.sources.excerpt(check.span),
                verdict: found.verdict.word(),
                figure: sampled.clone().or(found.figure()).unwrap_or_default(),
                rounded: sampled.or(found.rounded()),
                bound: found.bound.as_ref().map(number::to_float),
                value: found.value(),
                interval: found.interval(),
                engine: found.engine.clone() + &runs.unwrap_or_default(),
                details: found.remarks().collect(),
            };
            Ok((answer, outcome))
        });
        both.collect()
    }
}

impl Monitors {
    /// The file's name without folders or endings.
    pub(crate) fn stem(&self) -> String {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        name.trim_end_matches(".monitor").into()
    }

    /// The page of an audit alone, for monitors from a configuration. Of the options, it reads those
    /// about the log.
    pub fn report(&self, options: &ReportOptions) -> Result<Report, Error> {
        let sources = [self.path.to_owned()];
        let audit =
            self.audit((&options.monitors, &sources), &options.logs, &options.monitoring)?;
        let tables = audit.trail.table_files().collect();
        let html = output::render(&Page {
            title: &self.stem(),
            warnings: warnings(audit.remarks.iter().map(|each| &each.inner), &self.sources),
            trail: Some(audit.trail),
            evidence: audit.evidence,
            ..Page::default()
        })?;
        Ok(Report {
            html: output::visible(&html),
            answers: Vec::new(),
            status: audit.status,
            diagnostics: audit.remarks,
            tables,
        })
    }
}

fn warnings<'a>(remarks: impl Iterator<Item = &'a Diagnostic>, sources: &Sources) -> Vec<String> {
    let warning = |warning: &Diagnostic| match warning.labels.first() {
        Some(label) => format!("{} ({})", warning.message, sources.place(label.span)),
        None => match &warning.data_line {
            Some(at) => format!("{} ({}:{})", warning.message, at.path.display(), at.line),
            None => warning.message.clone(),
        },
    };
    remarks
        .filter(|each| each.severity() == Severity::Warning)
        .take(MOST_WARNINGS)
        .map(warning)
        .collect()
}

/// The risks that a check has already found.
fn known(spec: &spec::Spec, answers: &[Answer]) -> Result<FxHashMap<Fact, Figure>> {
    let (model, mut known) = (&spec.model, FxHashMap::default());
    for (check, answer) in model.checks.iter().zip(answers) {
        let Some(figure) = answer.inner.number.as_ref().filter(|_| !check.is_about_knowledge())
        else {
            continue;
        };
        let [fact] = model.terms.facts([check.question.term()])[..] else { continue };
        let cascade = spec.cascade()?;
        let path = match Query::of(model, cascade, check) {
            Ok(Some(Query::Value(Measure::Probability(path)))) => path,
            Ok(Some(Query::Claim(Formula::Bound(.., path)))) => *path,
            _ => continue,
        };
        let is_plain =
            answer.inner.evidence.ends.is_none() && ranges::worst(spec, [fact])?.is_none();
        if is_plain && path == Formula::eventually(Formula::State(cascade.any_of([fact]))) {
            known.entry(fact).or_insert_with(|| figure.clone());
        }
    }
    Ok(known)
}

/// The messages to show, and the agent whose route is marked.
fn subjects(
    spec: &spec::Spec,
    options: &ReportOptions,
    notes: &mut Vec<String>,
) -> Result<(Vec<Topic>, Option<AgentId>)> {
    let (model, cascade) = (&spec.model, spec.cascade()?);
    let to = options.to.as_ref().map(|name| risk::find_agent(model, name)).transpose()?;
    let named = |name: &String| {
        Ok(Topic { message: risk::find_message(model, cascade, name)?, is_belief: false })
    };
    let mut topics = options.messages.iter().map(named).collect::<Result<Vec<_>>>()?;
    if topics.is_empty() {
        topics = risk::topics(model);
        if topics.len() > MOST_MESSAGES {
            let more =
                counted(topics.len() - MOST_MESSAGES, "more message is", "more messages are");
            notes.push(format!("{more} not shown; choose with --message."));
            topics.truncate(MOST_MESSAGES);
        }
    }
    Ok((topics, to))
}

fn sections(
    whole: &Spec,
    (topics, to): (Vec<Topic>, Option<AgentId>),
    known: &FxHashMap<Fact, Figure>,
    options: &ReportOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Section>> {
    let (spec, mut sections): (&spec::Spec, _) = (&whole.inner, Vec::new());
    let model = &spec.model;
    for topic in topics {
        let doubts = whole.doubts_about_figures(Subject::of_facts(topic.facts(model, None)))?;
        let worst = ranges::worst(spec, model.agent_ids().map(|agent| topic.fact(agent)))?;
        let spec = worst.as_ref().map_or(spec, |worst| &worst.spec);
        match risk::overview(
            spec,
            spec.cascade()?,
            topic,
            to,
            known,
            &options.engines.for_risks(whole.host())?,
        ) {
            Ok(mut section) => {
                section.ranking.heading.notes.extend(worst.and_then(|worst| worst.note()));
                section.ranking.heading.add_doubts(doubts.iter().map(|it| (&it.inner).into()));
                sections.push(section)
            }
            Err(reason) => {
                notes.push(format!("No risks for {}: {reason}.", model.message_name(topic.message)))
            }
        }
    }
    Ok(sections)
}

//! What the page can ask for. Each result is sent as soon as it is known.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::audit;
use super::browser::{Browser, Tab};
use super::channel::{listed, send, send_error};
use crate::{
    Answer, Error, Findings, LoadOptions, Log, MonitorOptions, ReportOptions, Spec, Status, Target,
    Verdict,
};

/// The code of the error that a spec has nothing for a command.
const NOTHING_TO_DO: &str = "E0703";

#[derive(Deserialize)]
pub struct Request {
    task: Task,
    spec: PathBuf,
    tabs: Vec<Tab>,
    constants: Vec<(String, String)>,
    logs: Vec<PathBuf>,
    until: Option<String>,
    waivers: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Task {
    Answers,
    Report,
    Files,
}

pub fn perform(request: Request) {
    let Request { task, spec, tabs, constants, logs, until, waivers } = request;
    let host = Arc::new(Browser::new(tabs));
    let options = LoadOptions { constants, host: host.clone(), ..LoadOptions::default() };
    let monitoring = MonitorOptions { until, waivers, ..MonitorOptions::default() };
    let spec = match Spec::load_with(spec, &options) {
        Ok(spec) => spec,
        Err(error) => return send_error("spec", &error),
    };
    send(json!({
        "kind": "loaded",
        "diagnostics": listed(&spec.diagnostics()),
        "constants": spec.constants(),
        "dependencies": spec.dependencies(),
        "checks": spec.checks(),
    }));
    match task {
        Task::Answers => {
            let log = (!logs.is_empty()).then(|| Log::open_with(logs, host));
            answer_all(&spec, log, &monitoring);
        }
        Task::Report => {
            let options = ReportOptions { logs, monitoring, ..ReportOptions::default() };
            section("report", report(&spec, &options));
        }
        Task::Files => section("files", files(&spec)),
    }
}

fn section(name: &str, outcome: Result<(), Error>) {
    outcome.unwrap_or_else(|error| send_error(name, &error));
}

/// For a section that nobody asked for, and that most specs have nothing for.
fn if_any(name: &str, outcome: Result<(), Error>) {
    if !outcome.as_ref().is_err_and(|error| error.code() == NOTHING_TO_DO) {
        section(name, outcome);
    }
}

fn answer_all(spec: &Spec, log: Option<Result<Log, Error>>, options: &MonitorOptions) {
    let mut answers = Vec::new();
    section("checks", checks(spec, &mut answers));
    if_any("policies", spec.negotiate().map(|found| send(shown("policies", &found))));
    let wants_audit = log.is_some();
    let monitored = spec.monitors(None).and_then(|monitors| {
        send(json!({"kind": "monitors", "diagnostics": listed(monitors.diagnostics())}));
        let tested = monitors.test(&Default::default());
        if_any("tests", tested.map(|found| send(shown("tests", &found))));
        log.map_or(Ok(()), |log| audit::run(&monitors, log?, options))
    });
    if wants_audit {
        section("audit", monitored)
    } else {
        if_any("audit", monitored)
    }
    let failed = answers.iter().filter(|answer| answer.verdict == Verdict::Fails);
    for secret in failed.filter_map(|answer| answer.name.strip_suffix(".leak")) {
        section("repairs", repair(spec, secret));
    }
}

fn checks(spec: &Spec, answers: &mut Vec<Answer>) -> Result<(), Error> {
    for name in spec.checks() {
        let answer = spec.check(name)?;
        send(json!({
            "kind": "answer",
            "name": answer.name,
            "verdict": answer.verdict,
            "value": answer.value,
            "text": answer.to_string(),
            "doubts": listed(&answer.doubts),
        }));
        answers.push(answer);
    }
    send(json!({"kind": "checked", "status": Status::of(answers).word()}));
    Ok(())
}

fn shown<T>(kind: &str, findings: &Findings<T>) -> Value {
    let Findings { text, doubts, .. } = findings;
    json!({"kind": kind, "status": findings.status.word(), "text": text, "doubts": listed(doubts)})
}

fn repair(spec: &Spec, secret: &str) -> Result<(), Error> {
    let repair = spec.repair(secret, &Default::default())?;
    let mut message = shown("repair", &repair.findings);
    (message["secret"], message["changes"]) = (json!(secret), json!(repair.spec));
    send(message);
    Ok(())
}

fn report(spec: &Spec, options: &ReportOptions) -> Result<(), Error> {
    send(json!({"kind": "report", "html": spec.report(options)?.html}));
    Ok(())
}

fn files(spec: &Spec) -> Result<(), Error> {
    let compiled = spec.compile_with(Target::All, &Default::default())?;
    let files = compiled.files.iter().map(|file| json!({"name": file.name, "text": file.text}));
    let (files, diagnostics) = (Value::from_iter(files), listed(&compiled.diagnostics));
    send(json!({"kind": "files", "files": files, "diagnostics": diagnostics}));
    Ok(())
}

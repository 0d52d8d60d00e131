//! `--target monitor`, and the monitors' part of `--target dot`.

mod about;
mod configure;
mod document;
mod each;
mod expressions;
mod formula;
mod held;
mod network;

pub use configure::{Configured, configure};
pub use network::network_reader;

use crate::base::artifact::{Artifact, CompileOptions, Compiled, FileNames};
use crate::base::diagnostic::codes::monitor::{KEPT_FOR_EVER, READS_AGAIN};
use crate::base::diagnostic::{Diagnostic, Result, listed};
use crate::monitor::config::Monitor;
use crate::monitor::stored::Document;
use crate::spec::Spec;

/// The spec has at least one monitor.
pub fn compile(spec: &Spec, options: &CompileOptions) -> Result<Compiled> {
    let Configured { mut config, mut warnings } = configure(spec, options.node.as_deref())?;
    warnings.extend(config.monitors.iter().flat_map(|monitor| cost_notes(spec, monitor)));
    let Document { tables, tests, .. } = &mut config.document;
    let of_tests = tests.iter_mut().flat_map(|it| it.logs.iter_mut().chain(it.tables.values_mut()));
    for file in tables.iter_mut().map(|table| &mut table.file).chain(of_tests) {
        *file = options
            .way_to_spec
            .join(&*file)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
    }
    let name = format!("{}.monitor.json", spec.stem);
    let mut artifacts =
        vec![Artifact { name, text: crate::monitor::export::json(&config.document)?, main: true }];
    let names = FileNames::new(spec.model.monitors.iter().map(|monitor| monitor.name.as_str()));
    for monitor in config.monitors.iter().filter(|_| options.hoa) {
        if let Some(observe) = &monitor.observe {
            let name = format!("{}.{}.hoa", spec.stem, names.part(&monitor.name));
            let text = crate::monitor::export::hoa(&monitor.name, observe)?;
            artifacts.push(Artifact { name, text, main: false });
        }
    }
    Ok(Compiled { artifacts, warnings })
}

/// What an `each` will cost in memory and in time, where that grows with the log.
fn cost_notes(spec: &Spec, monitor: &Monitor) -> Vec<Diagnostic> {
    let Some(rule) = &monitor.each else { return Vec::new() };
    let (name, mut sources) = (&monitor.name, spec.model.monitors.iter());
    let span = sources.find(|source| source.name == *name).map(|source| source.span);
    let note = |code, what: &str, operators: &[String], advice: &str| {
        let all = listed(operators.iter().map(|text| format!("`{text}`")));
        let note = Diagnostic::new(code, format!("`{name}` {what}, for {all}")).help(advice);
        span.filter(|_| !operators.is_empty()).map(|span| note.at(span))
    };
    let bound = "if old records cannot matter, add a bound, as in `O<=90d` or `S<=90d`";
    let simplify = "an index needs each of an operator's variables to come from a proposition inside it, on the right of an `S`";
    let kept = note(KEPT_FOR_EVER, "remembers keys for ever", &rule.unbounded, bound);
    let replayed =
        note(READS_AGAIN, "keeps records and reads them again", &rule.replayed, simplify);
    kept.into_iter().chain(replayed).collect()
}

/// `net.monitors.dot`. The spec has at least one monitor.
pub fn draw(spec: &Spec) -> Result<Compiled> {
    let Configured { config, warnings } = configure(spec, None)?;
    let text = crate::monitor::export::dot(&crate::monitor::export::pictures(&config))?;
    let name = format!("{}.monitors.dot", spec.stem);
    Ok(Compiled {
        artifacts: vec![Artifact { name, text, main: spec.model.agents.is_empty() }],
        warnings,
    })
}

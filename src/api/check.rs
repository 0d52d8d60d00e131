//! From a check to its answer.

use std::fmt;

use indexmap::IndexSet;
use serde_json::json;

use super::results::{Evidence, Figure, Settings};
use super::{CheckOptions, Error, Spec, Verdict};
use crate::base::diagnostic::codes::usage;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::{answer, number, output};
use crate::report::findings::Origin;

/// The answer to one check. It displays as `socc check` prints it, and `{:#}` adds colour.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The check's name.
    pub name: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// The probability or expectation, where one was computed or estimated.
    pub value: Option<f64>,
    /// The doubts that bear on it, with their places and what settles them. With one, the verdict
    /// is `Fails` or `Unknown`.
    pub doubts: Vec<super::Diagnostic>,
    /// The whole answer, as one element of `checks` in `socc check --json`.
    pub json: String,
    pub(super) inner: answer::Answer,
    /// The constant and its value, in a sweep.
    prefix: String,
    /// Where the check is declared, unless the answer was read from a file.
    pub(super) origin: Option<Origin>,
}

impl Spec {
    /// The names of the checks, in order.
    pub fn checks(&self) -> Vec<&str> {
        self.inner.model.checks.iter().map(|check| check.name.as_str()).collect()
    }

    /// Answers a check as `socc check` does by default, which may run an installed solver.
    ///
    /// ```
    /// let spec = socc::Spec::load("fixtures/birthday.spec", &[])?;
    /// for name in spec.checks() {
    ///     assert_eq!(spec.check(name)?.verdict, socc::Verdict::Holds);
    /// }
    /// # Ok::<(), socc::Error>(())
    /// ```
    pub fn check(&self, name: &str) -> Result<Answer, Error> {
        self.check_with(name, &CheckOptions::default())
    }

    /// Like [`Spec::check`], with a choice of engine, seed and time-out. An error is bad input; a
    /// check that merely has no answer is `unknown`.
    ///
    /// ```
    /// let spec = socc::Spec::load("fixtures/karate.spec", &[])?;
    /// let mut options = socc::CheckOptions::default();
    /// options.engine = socc::Engine::Sample;
    /// options.cancel.clone().cancel(); // from any thread
    /// assert_eq!(spec.check_with(spec.checks()[0], &options)?.verdict, socc::Verdict::Unknown);
    /// # Ok::<(), socc::Error>(())
    /// ```
    pub fn check_with(&self, name: &str, options: &CheckOptions) -> Result<Answer, Error> {
        self.answer(self.inner.find_check(name)?, options)
    }

    /// Answers the checks with these names, or all if there is no name, each as it is asked for.
    /// A spec without checks is an error, so that no empty list counts as a pass.
    pub fn check_all(
        &self,
        names: &[String],
        options: &CheckOptions,
    ) -> Result<impl Iterator<Item = Result<Answer, Error>>, Error> {
        Ok(self.select(names)?.into_iter().map(move |index| self.answer(index, options)))
    }

    /// The indexes of the checks with these names, or of all if there is no name.
    fn select(&self, names: &[String]) -> Result<IndexSet<usize>, Error> {
        let model = &self.inner.model;
        if model.checks.is_empty() {
            let help = match model.monitors.is_empty() {
                true => "add one, such as `check leak: P=? [ F jim received gripe ];`",
                false => "its monitors run with `socc monitor SPEC LOG`",
            };
            Err(Diagnostic::new(usage::NOTHING_TO_DO, "the spec has no checks").help(help))?;
        }
        match names.is_empty() {
            true => Ok((0..model.checks.len()).collect()),
            false => names.iter().map(|name| Ok(self.inner.find_check(name)?)).collect(),
        }
    }

    pub(super) fn answer(&self, index: usize, options: &CheckOptions) -> Result<Answer, Error> {
        self.run(|spec| {
            let (check, settings) = (&spec.model.checks[index], options.for_checks(self.host())?);
            let clock = self.host().clock();
            let (started, budget) = (clock(), options.budget(self.host()));
            let mut answer = match budget.check() {
                Err(reason) => answer::Answer::unknown(&check.name, "none", reason.to_string()),
                Ok(()) => self.ask(check, None, &settings, &budget)?,
            };
            let mut doubts = self.doubts_about_network(index, &answer, options, &budget)?;
            doubts.extend(self.doubts_about_knowledge(check, &answer, &settings, &budget)?);
            let doubts = self.place(doubts);
            answer.add_doubts(doubts.iter().map(|doubt| (&doubt.inner).into()));
            answer.seconds = (clock() - started).as_micros() as f64 / 1e6;
            let mut prefix = String::new();
            if let Some((constant, value)) = &self.swept {
                answer.evidence.constants.insert(constant.clone(), number::to_float(value));
                prefix = format!("{constant}={}  ", number::show(value));
            }
            let origin =
                Some(Origin::at(&format!("{prefix}{}", check.name), check.span, &spec.sources));
            Ok(Answer { prefix, origin, doubts, ..Answer::new(answer)? })
        })
    }
}

impl Answer {
    pub(super) fn new(inner: answer::Answer) -> Result<Answer> {
        let (name, json) = (inner.name.clone(), output::json(&inner)?);
        let (verdict, value, prefix) = (inner.verdict, inner.value(), String::new());
        Ok(Answer { name, verdict, value, doubts: Vec::new(), json, inner, prefix, origin: None })
    }

    /// The value with its fraction or its interval.
    pub fn figure(&self) -> Option<&Figure> {
        self.inner.number.as_ref()
    }

    /// What found the answer, such as `exact`, `sample` or `z3`.
    pub fn engine(&self) -> &str {
        &self.inner.engine
    }

    /// Why the verdict is `Unknown`, or a caveat about another.
    pub fn reason(&self) -> Option<&str> {
        self.inner.reason.as_deref()
    }

    /// Values with which the check fails.
    pub fn witness(&self) -> Option<&Settings> {
        self.inner.witness.as_ref()
    }

    /// What else was found.
    pub fn evidence(&self) -> &Evidence {
        &self.inner.evidence
    }

    /// The `checks` of a command's JSON.
    pub(crate) fn list(answers: &[Answer]) -> serde_json::Value {
        json!(Vec::from_iter(answers.iter().map(|answer| &answer.inner)))
    }
}

/// `leak: fails, probability 0.3 = 3/10 (exact)`, and any details on lines below it.
impl fmt::Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let answer = &self.inner;
        let colour = match answer.verdict {
            Verdict::Holds => 32,
            Verdict::Fails => 31,
            Verdict::Unknown | Verdict::Value => 33,
        };
        let word = match (answer.verdict.word(), formatter.alternate()) {
            (word, true) => format!("\x1b[1;{colour}m{word}\x1b[0m"),
            (word, false) => word.to_owned(),
        };
        let result = match (answer.verdict, answer.figure()) {
            (Verdict::Value, Some(figure)) => figure,
            (_, Some(figure)) => format!("{word}, {} {figure}", answer.quantity),
            (_, None) => word,
        };
        let name = output::comment(&answer.name);
        write!(formatter, "{}{name}: {result} ({})", self.prefix, answer.engine)?;
        let remarks = Vec::from_iter(answer.remarks());
        let mut lines = remarks.iter().flat_map(|each| each.lines());
        lines.try_for_each(|line| write!(formatter, "\n    {}", output::comment(line)))
    }
}

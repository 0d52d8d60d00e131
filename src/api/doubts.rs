//! Which doubts about a network bear on an answer.

use std::io::ErrorKind;

use super::{Cancel, CheckOptions, Spec, Verdict};
use crate::base::answer::Answer;
use crate::base::budget::Budget;
use crate::base::diagnostic::codes::{self, input};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::model::{Check, NetworkId, Question, Scope};
use crate::network::doubts::{Bearing, Subject};
use crate::spec;

/// The spec with the links of a graph taken in another way, or why it cannot be loaded so.
type Reading = Result<Spec, Vec<Diagnostic>>;

/// The other readings of the graphs whose direction nobody states.
pub(super) struct Readings {
    /// All those graphs at once.
    both_ways: Reading,
    reversed: Vec<(NetworkId, Reading)>,
}

impl Spec {
    pub(super) fn doubts_about_network(
        &self,
        index: usize,
        answer: &Answer,
        options: &CheckOptions,
        budget: &Budget,
    ) -> Result<Vec<Diagnostic>> {
        let is_one = answer.number.as_ref().is_some_and(|number| number.is_one());
        let bearings =
            self.inner.bearings(|| Subject::of_check(&self.inner.model, index, is_one))?;
        let holds = |other: &Spec| {
            let options =
                CheckOptions { timeout: budget.time_left(), keep: None, ..options.clone() };
            other.check_with(&answer.name, &options).is_ok_and(|it| it.verdict == Verdict::Holds)
        };
        Ok(self.settle(bearings, |network| {
            answer.verdict != Verdict::Holds
                || self.in_other_readings(network, &options.cancel, holds)
        }))
    }

    /// For a check that is compiled. With no answer, no other reading can be tried.
    pub(super) fn doubts_before_answer(&self, index: usize) -> Result<Vec<Diagnostic>> {
        let bearings =
            self.inner.bearings(|| Subject::of_check(&self.inner.model, index, false))?;
        Ok(self.settle(bearings, |_| !is_claim(&self.inner.model.checks[index])))
    }

    /// For figures that are compared with no bound.
    pub(super) fn doubts_about_figures(&self, subject: Subject) -> Result<Vec<super::Diagnostic>> {
        Ok(self.place(self.settle(self.inner.bearings(|| Some(subject))?, |_| true)))
    }

    /// Leaves out a doubt about direction if the poster has followers and it `is_harmless`.
    pub(super) fn settle(
        &self,
        bearings: Vec<Bearing>,
        is_harmless: impl Fn(NetworkId) -> bool,
    ) -> Vec<Diagnostic> {
        let stands = |Bearing { doubt, unheard }: Bearing| {
            let diagnostic = doubt.diagnostic.clone();
            match (&doubt.scope, unheard) {
                (_, Some(poster)) => {
                    let poster = &self.inner.model.agents[poster].name;
                    Some(diagnostic.note(format!("read so, `{poster}` posts to no follower")))
                }
                (&Scope::Direction(network), None) => (!is_harmless(network)).then(|| {
                    diagnostic.note("a claim that holds so may fail if the links go another way")
                }),
                _ => Some(diagnostic),
            }
        };
        bearings.into_iter().filter_map(stands).collect()
    }

    /// Whether the test passes with the links both ways, and with the network's links reversed. The
    /// first does not cover the second: more links can make a lower bound hold, or widen a set.
    pub(super) fn in_other_readings(
        &self,
        network: NetworkId,
        cancel: &Cancel,
        test: impl Fn(&Spec) -> bool,
    ) -> bool {
        if self.readings.get().is_none() {
            let readings = self.read_again(cancel);
            // Readings that were cut short must not be kept for the next call.
            if !cancel.is_cancelled() {
                _ = self.readings.set(readings);
            }
        }
        let Some(Readings { both_ways, reversed }) = self.readings.get() else {
            return false;
        };
        let holds_both_ways = match both_ways {
            Ok(spec) => test(spec),
            // A file that gives the two directions of a link different chances is not undirected.
            Err(errors) => errors[0].code == input::BAD_LINK,
        };
        let mut own = reversed.iter().filter(|(id, _)| *id == network);
        holds_both_ways && own.all(|(_, reading)| reading.as_ref().is_ok_and(&test))
    }

    fn read_again(&self, cancel: &Cancel) -> Readings {
        let unstated = self.inner.model.doubts.iter().filter_map(|doubt| match doubt.scope {
            Scope::Direction(network) => Some(network),
            _ => None,
        });
        let reversed = |network| (network, self.reading(vec![network], Vec::new(), cancel));
        Readings {
            both_ways: self.reading(Vec::new(), unstated.clone().collect(), cancel),
            reversed: unstated.map(reversed).collect(),
        }
    }

    /// Its answers are as it reads the input, whatever is in doubt.
    fn reading(
        &self,
        reversed: Vec<NetworkId>,
        undirected: Vec<NetworkId>,
        cancel: &Cancel,
    ) -> Reading {
        // A pipe cannot be read twice.
        if let Some(pipe) =
            self.dependencies()[1..].iter().find(|it| self.host().size(it).is_none())
        {
            return Err(vec![crate::input::unreadable(pipe, &ErrorKind::NotSeekable.into())]);
        }
        let cancel = cancel.clone();
        let loaded = self.load_again(spec::LoadOptions {
            reversed,
            undirected,
            cancel,
            ..Default::default()
        });
        let mut inner = loaded.map_err(|rejected| rejected.diagnostics)?;
        codes::doubts().for_each(|code| inner.model.allowed.add(code.id));
        Ok(Spec::new(inner, &self.options))
    }
}

fn is_claim(check: &Check) -> bool {
    matches!(
        check.question,
        Question::Bounded { .. }
            | Question::Knowledge { .. }
            | Question::Expectation { bound: Some(_), .. }
    )
}

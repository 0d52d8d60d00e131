//! Puts a check to the engines, as it is written and under the readings that its doubts try.

use super::Spec;
use crate::base::answer::{Answer, Verdict};
use crate::base::budget::Budget;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::effort;
use crate::base::options::CheckOptions;
use crate::knowledge::{self, Claim, Trial};
use crate::model::Check;
use crate::probability::{self, program, ranges};

impl Spec {
    pub(super) fn ask(
        &self,
        check: &Check,
        trial: Option<&Trial>,
        options: &CheckOptions,
        budget: &Budget,
    ) -> Result<Answer> {
        ranges::answer(&self.inner, check, options, budget, &|asked, options| {
            let Some(claim) = Claim::of_any(&asked.model, check) else {
                return probability::check::answer(asked, check, options, self.host(), budget);
            };
            let claim = Claim { trial, ..claim };
            // A spec at the end of a range shares no work with this one.
            let apart = knowledge::check::Shared::default();
            let shared = if std::ptr::eq(asked, &*self.inner) { &*self.knowledge } else { &apart };
            knowledge::answer(asked, shared, claim, options, self.host(), budget)
        })
    }

    pub(super) fn doubts_about_knowledge(
        &self,
        check: &Check,
        answer: &Answer,
        options: &CheckOptions,
        budget: &Budget,
    ) -> Result<Vec<Diagnostic>> {
        let Some(claim) = Claim::of_any(&self.inner.model, check) else { return Ok(Vec::new()) };
        // Listing the states knows no trials, and the files that are kept are the check's own.
        let options = CheckOptions { literal: false, keep: None, ..options.clone() };
        let ask = |check: &Check, trial: &Trial| self.ask(check, Some(trial), &options, budget);
        knowledge::doubts::about(claim, answer, &self.knowledge.effects, &ask)
    }

    /// The doubts that would bear on a pass, for a check that gets a chain or an SMT-LIB script.
    pub(super) fn doubts_about_compiled_knowledge(
        &self,
        check: &Check,
        has_scripts: bool,
    ) -> Result<Vec<Diagnostic>> {
        let model = &self.inner.model;
        let verdict = match Claim::of_any(model, check) {
            Some(_) if program::has_chain(model, check) => Verdict::Value,
            Some(claim) if has_scripts && !knowledge::measure::is_needed(claim) => Verdict::Holds,
            _ => return Ok(Vec::new()),
        };
        let (options, budget) =
            (CheckOptions::default(), Budget::new(self.host().clock(), effort::COMPILED_TRIALS));
        let pass = Answer::new(&check.name, verdict, "none");
        let doubts = self.doubts_about_knowledge(check, &pass, &options, &budget)?;
        // A check that fails has no pass to doubt.
        let is_moot = verdict == Verdict::Holds
            && !doubts.is_empty()
            && self.ask(check, None, &options, &budget)?.verdict == Verdict::Fails;
        Ok(if is_moot { Vec::new() } else { doubts })
    }
}

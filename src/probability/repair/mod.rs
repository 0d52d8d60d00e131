//! A cheap set of `block`s and `mute`s that brings a risk within its bound, or the set within a
//! budget that lowers it most.
//!
//! Estimates steer the search, but every verdict comes from the ordinary engines, on the network
//! with the changes made.

mod allowed;
mod best_buy;
mod choices;
pub mod costs;
mod exhaustive;
pub mod findings;
mod guides;
mod judge;
mod rare;
mod readers;
mod search;
mod sizes;
mod spending;
pub mod statements;

use num_rational::BigRational;
use num_traits::Zero;

use crate::base::answer::Answer;
use crate::base::budget::{Attempt, GaveUp};
use crate::base::diagnostic::codes::usage;
use crate::base::diagnostic::{Diagnostic, Result, counted};
use crate::base::figure::Figure;
use crate::base::number;
use crate::model::{AgentId, ChanceId, Fact, MessageId, Model, Secret, agent_set};
use crate::network::doubts::Subject;
use crate::network::{Cascade, Condition};
use crate::probability::ranges;
use crate::probability::risk::RiskOptions;
use crate::spec::Spec;
use choices::{Choices, members};
use costs::{Cost, Costs, as_float, paid};
use findings::{Outcome, Repair};
use judge::Judge;
use search::{Found, RepairSearch};
use spending::Spending;

/// What a repair may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum ChangeKinds {
    /// Only `block`
    Links,
    /// Only `mute`
    Agents,
    /// Whichever is cheaper
    #[default]
    Both,
}

/// What a repair with a budget lowers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Minimise {
    /// The probability of a leak
    #[default]
    Risk,
    /// The expected number of people who receive the message
    Size,
}

/// That the message reaches any of some agents with at most some probability, or else that it
/// reaches them as little as a budget allows.
#[derive(Clone, Debug)]
pub struct Goal {
    message: MessageId,
    /// The one agent, unless this is about a secret's outsiders.
    to: Option<AgentId>,
    receivers: Vec<AgentId>,
    /// In order. Links to them stay.
    insiders: Vec<AgentId>,
    risk: BigRational,
    budget: Option<Cost>,
    minimise: Minimise,
}

impl Goal {
    /// What is not given comes from the message's secret. With no secret, the risk is 0.
    pub fn new(
        model: &Model,
        message: MessageId,
        to: Option<AgentId>,
        risk: Option<BigRational>,
    ) -> Result<Goal> {
        let secret = model.secrets.iter().find(|secret| secret.message == message);
        let risk =
            risk.or_else(|| secret.map(|secret| least(model, secret.risk))).unwrap_or_default();
        let (receivers, insiders) = match (to, secret) {
            (Some(agent), _) => (vec![agent], Vec::new()),
            (None, Some(secret)) => (secret.outsiders.to_vec(), secret.insiders.to_vec()),
            (None, None) => {
                let name = model.message_name(message);
                return Err(Diagnostic::new(usage::NOTHING_TO_DO, format!("`{name}` is not a secret"))
                    .help(format!("name who must not get it with `--to AGENT`, or add `secret {name} within AGENTS risk 0.05;`")));
            }
        };
        Ok(Goal { message, to, receivers, insiders, risk, budget: None, minimise: Minimise::Risk })
    }

    /// `to` counts only for a risk.
    pub fn with_budget(
        model: &Model,
        message: MessageId,
        to: Option<AgentId>,
        (budget, minimise): (Cost, Minimise),
    ) -> Result<Goal> {
        let (budget, risk) = (Some(budget), BigRational::zero());
        if minimise == Minimise::Risk {
            return Ok(Goal { budget, ..Goal::new(model, message, to, Some(risk))? });
        }
        let posts = model.posts.iter().filter(|post| post.message == message);
        let posters = agent_set(posts.map(|post| post.from));
        let counts =
            |&it: &AgentId| model.agents[it].is_person() && posters.binary_search(&it).is_err();
        let receivers = model.agent_ids().filter(counts).collect();
        Ok(Goal { message, to: None, receivers, insiders: Vec::new(), risk, budget, minimise })
    }

    fn bound(&self) -> Option<&BigRational> {
        self.budget.is_none().then_some(&self.risk)
    }

    /// What is lowered is the expected number of these that come to hold.
    fn conditions(&self, cascade: &Cascade) -> Vec<Condition> {
        match self.minimise {
            Minimise::Risk => vec![cascade.any_of(self.facts())],
            Minimise::Size => {
                self.facts().filter_map(|it| cascade.find(it)).map(Condition::Fact).collect()
            }
        }
    }

    fn facts(&self) -> impl Iterator<Item = Fact> {
        self.receivers.iter().map(|&agent| Fact::Received { agent, message: self.message })
    }

    pub fn subject(&self, model: &Model) -> Subject {
        let secret = model.secrets.iter().position(|secret| secret.message == self.message);
        let secret = secret.filter(|_| self.to.is_none() && self.minimise == Minimise::Risk);
        Subject { secret, ..Subject::of_facts(self.facts()) }
    }

    /// `None` if the bound lies inside the interval.
    fn is_met_by(&self, risk: &Figure) -> Option<bool> {
        let (bound, [low, high]) = (number::to_float(&self.risk), risk.interval);
        match &risk.exact {
            Some(exact) => Some(*exact <= self.risk),
            None if low > bound
                || self.risk.is_zero() && risk.samples.is_some() && risk.value > 0.0 =>
            {
                Some(false)
            }
            None => (high < bound || bound == 1.0).then_some(true),
        }
    }
}

/// The lowest value of a bound that may have a range.
fn least(model: &Model, chance: ChanceId) -> BigRational {
    let (formula, constants) = (model.chances[chance].formula(), &model.parameters);
    let values = formula
        .extreme_corners(constants)
        .into_iter()
        .filter_map(|corner| formula.at(constants, &corner));
    values.min().unwrap_or_else(|| model.chances[chance].value.clone())
}

/// Constants with a range take their worst values.
pub fn repair(
    spec: &Spec,
    goal: &Goal,
    kinds: ChangeKinds,
    costs: &Costs,
    options: &RiskOptions,
) -> Result<Repair> {
    let worst = ranges::worst(spec, goal.facts())?;
    let spec = worst.as_ref().map_or(spec, |worst| &worst.spec);
    let (model, cascade) = (&spec.model, spec.cascade()?);
    let mut repair = Repair::new(model, goal, options.sample.confidence);
    if let Err(reason) = search(&mut repair, model, cascade, goal, kinds, costs, options) {
        repair.timed_out = reason.is_final();
        repair.reason = Some(reason.to_string());
    }
    if let Some(worst) = worst {
        repair.notes.extend(worst.note());
        if worst.doubt.is_some() && repair.outcome.is_success() {
            (repair.outcome, repair.optimal, repair.reason) =
                (Outcome::Unknown, false, worst.doubt);
        }
        repair.worst = worst.constants;
    }
    Ok(repair)
}

/// Whether the risk is surely within the goal's bound, in a spec that has the same agents.
pub fn is_met(spec: &Spec, goal: &Goal, options: &RiskOptions) -> bool {
    let test = || {
        let goal = Goal::new(&spec.model, goal.message, goal.to, Some(goal.risk.clone())).ok()?;
        let worst = ranges::worst(spec, goal.facts()).ok()?;
        let spec = match &worst {
            Some(worst) => worst.doubt.is_none().then_some(&worst.spec)?,
            None => spec,
        };
        let risk = Judge::new(&spec.model, spec.cascade().ok()?, &goal, options).risk(&[]).ok()?;
        goal.is_met_by(&risk)
    };
    test() == Some(true)
}

/// The repair of each secret whose check has a `failure`, for as long as the one budget lasts.
pub fn of_failed_secrets<'a>(
    spec: &Spec,
    failure: impl Fn(&Secret) -> Option<&'a Answer>,
    options: &RiskOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Repair>> {
    let (model, mut repairs) = (&spec.model, Vec::new());
    let failed = model.secrets.iter().filter_map(|it| Some((it.message, failure(it)?)));
    let failed = Vec::from_iter(failed);
    for (message, check) in failed.iter().take_while(|_| options.budget.check().is_ok()) {
        let goal = Goal::new(model, *message, None, None)?;
        let mut found = repair(spec, &goal, ChangeKinds::Both, &Costs::default(), options)?;
        // One page must not give two figures for one risk.
        found.before = check.number.clone().or(found.before);
        repairs.push(found);
    }
    if repairs.len() < failed.len() {
        let rest = counted(failed.len() - repairs.len(), "secret", "secrets");
        notes.push(format!("Time ran out before the repair of {rest}; use socc repair."));
    }
    Ok(repairs)
}

/// Fills in the repair as far as it gets.
fn search(
    repair: &mut Repair,
    model: &Model,
    cascade: &Cascade,
    goal: &Goal,
    kinds: ChangeKinds,
    costs: &Costs,
    options: &RiskOptions,
) -> Attempt<()> {
    let mut judge = Judge::new(model, cascade, goal, options);
    let before = repair.before.insert(judge.risk(&[])?).clone();
    if goal.is_met_by(&before) == Some(true) {
        let outcome = if goal.budget.is_some() { Outcome::Found } else { Outcome::Reached };
        (repair.outcome, repair.after, repair.optimal) = (outcome, Some(before), true);
        return Ok(());
    }
    options.budget.check()?;
    let choices = &Choices::new(model, cascade, goal, kinds, costs, &options.budget)?;
    let budget = options.budget.within(options.budget.time_left() / 4 * 3);
    if let Some(funds) = goal.budget {
        let (ceiling, seed) = (costs::ceiling(funds), options.sample.seed);
        return Spending { model, goal, choices, judge, ceiling, seed, budget }.run(repair, before);
    }
    let mut search =
        RepairSearch { model, goal, choices, judge, options, budget, found: Found::default() };
    let ended = search.run(&before);
    let Found { best, hope, lower_bound, lowest } = search.found;
    if lower_bound == Cost::MAX {
        (repair.outcome, repair.lowest) = (Outcome::Impossible, lowest);
        return Ok(());
    }
    let (closed, after) = best.map_or((hope, None), |(best, risk)| (Some(best), Some(risk)));
    let closed = closed.unwrap_or_default();
    let cost = paid(choices.cost(&closed));
    let mut gates: Vec<_> = members(&closed).collect();
    gates.sort_by_key(|&gate| choices.changes[gate]);
    repair.list(model, choices, &gates);
    // Some change is needed, if the risk before is too high.
    let cheapest =
        choices.costs.iter().copied().min().filter(|_| goal.is_met_by(&before) == Some(false));
    let lower_bound = lower_bound.max(cheapest.unwrap_or(0));
    repair.optimal = after.is_some() && lower_bound >= cost;
    repair.lower_bound =
        Some(as_float(lower_bound)).filter(|&bound| bound > 0.0 && !repair.optimal);
    repair.outcome = if after.is_some() { Outcome::Reached } else { Outcome::Unknown };
    repair.after = after;
    ended?;
    match repair.outcome {
        Outcome::Unknown => Err(GaveUp::because(
            "no set of changes was shown to reach the bound, and it was not shown that none does",
        )),
        _ => Ok(()),
    }
}

//! `secret`: one declaration becomes a probability check, a knowledge check and a monitor.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::codes::language;
use crate::base::source::Span;
use crate::elaborate::state::{Fallible, Task};
use crate::elaborate::statements::checks::Checks;
use crate::elaborate::terms::evaluator::Evaluator;
use crate::elaborate::terms::{monitors, names, sets};
use crate::model::{
    AgentId, AgentKind, AgentSet, ChanceId, Check, Comparison, Fact, MessageId, Question, Scope,
    Secret, Term,
};
use crate::syntax::StatementKind;

#[derive(Default)]
pub struct Secrets {
    /// Who posts each message. The first secret fills it, since every post is known by then.
    posters: Option<FxHashMap<MessageId, Vec<AgentId>>>,
}

/// What counts as a leak, and how likely one may be.
#[derive(Clone, Copy, Default)]
pub struct Tolerance {
    pub risk: Option<ChanceId>,
    /// `None` if the spec does not say.
    pub counts_relays: Option<bool>,
}

pub struct Declaration {
    pub message: MessageId,
    pub insiders: AgentSet,
    pub tolerance: Tolerance,
    pub name_span: Span,
    pub span: Span,
}

impl Secrets {
    pub fn declare<'a>(
        &mut self,
        cx: &mut Evaluator<'a>,
        checks: &mut Checks,
        task: &Task<'a>,
    ) -> Fallible {
        let StatementKind::Secret { message, within, risk, counts_relays, .. } =
            &task.statement.kind
        else {
            return Ok(());
        };
        let declaration = Declaration {
            message: cx.message(message, &task.env)?,
            insiders: sets::agents(cx, within, &task.env)?,
            tolerance: Tolerance {
                risk: risk.as_ref().map(|risk| cx.chance(risk, &task.env)).transpose()?,
                counts_relays: *counts_relays,
            },
            name_span: message.span,
            span: task.statement.span,
        };
        if !self.add(cx, checks, declaration)? {
            let warning = Diagnostic::new(language::NO_OUTSIDERS, "everyone may know this secret");
            let warning = warning
                .at(within.span)
                .help("declare the agents who must not learn it, or narrow the set")
                .help("if only a log can name them, add `allow W0201;`");
            cx.doubt(warning, Scope::NoOutsiders(cx.model.secrets.len() - 1));
        }
        Ok(())
    }

    /// Says whether anyone is outside the set, be it only a relay.
    pub fn add(
        &mut self,
        cx: &mut Evaluator,
        checks: &mut Checks,
        declaration: Declaration,
    ) -> Fallible<bool> {
        let Declaration { message, insiders, tolerance, name_span, span } = declaration;
        cx.spend(cx.model.agents.len(), span)?;
        cx.message_truth(message, span)?;
        let risk = tolerance.risk.unwrap_or_else(|| cx.intern_chance(0.into()));
        let spread = names::spread_program(cx, span);
        let posters = self.posters.get_or_insert_with(|| {
            let mut posters = FxHashMap::<_, Vec<_>>::default();
            cx.model
                .posts
                .iter()
                .for_each(|post| posters.entry(post.message).or_default().push(post.from));
            posters
        });
        let mut may_know = vec![false; cx.model.agents.len()];
        let entitled = insiders.iter().chain(posters.get(&message).into_iter().flatten());
        entitled.for_each(|agent| may_know[agent.index()] = true);
        let is_outsider = |id: AgentId, counts_relays: bool| {
            let agent = &cx.model.agents[id];
            let is_declared_service =
                agent.kind == AgentKind::Service && !cx.graph.syncs.contains(&id);
            !may_know[id.index()]
                && (agent.keeps_messages() || (counts_relays && is_declared_service))
        };
        let counts_relays = tolerance.counts_relays == Some(true);
        let (outsiders, allowed): (Vec<_>, Vec<_>) =
            cx.model.agent_ids().partition(|&agent| is_outsider(agent, counts_relays));
        let is_open =
            |&agent: &AgentId| tolerance.counts_relays.is_none() && is_outsider(agent, true);
        let uncounted_relays = allowed.iter().copied().filter(is_open).collect();

        let keeps_someone_out = cx.model.agent_ids().any(|agent| is_outsider(agent, true));

        let terms = &mut cx.model.terms;
        let truth = terms.add(Term::Message(message));
        let (mut receipts, mut told_or_unaware) = (Vec::new(), Vec::new());
        for &agent in &outsiders {
            let received = terms.add(Term::Fact(Fact::Received { agent, message }));
            let knows = terms.add(Term::Knows(AgentSet::from([agent]), truth));
            let unaware = terms.not(knows);
            receipts.push(received);
            told_or_unaware.push(terms.or([received, unaware]));
        }
        let leaked = terms.or(receipts);
        let ever_leaked = terms.eventually(leaked, None);
        let leak = Question::Bounded {
            formula: terms.add(Term::Probability(Comparison::AtMost, risk, ever_leaked)),
        };
        let nobody_infers = terms.and(told_or_unaware);
        let formula = terms.add(Term::After(Box::new([spread]), nobody_infers, span));
        let escaped = terms.add(Term::ReceivedOutside(message, allowed.into()));
        let ever_escaped = terms.eventually(escaped, None);
        let kept = terms.not(ever_escaped);

        let secret = Secret {
            name: cx.model.message_name(message),
            span,
            message,
            insiders: cx.model.agent_ids().filter(|agent| may_know[agent.index()]).collect(),
            outsiders: outsiders.into(),
            risk,
            uncounted_relays,
        };
        let inference = Question::Knowledge { formula, refute: false };
        for (name, question) in
            [(secret.leak_check(), leak), (format!("{}.inference", secret.name), inference)]
        {
            checks.add_check(cx, Check { name, span, question }, name_span)?;
        }
        monitors::add_observer(cx, secret.monitor(), name_span, kept)?;
        cx.model.secrets.push(secret);
        Ok(keeps_someone_out)
    }
}

//! The doubts about a network that bear on what is read from a log. A log says for itself where
//! messages went, so only misread names, links and sets can matter.

use rustc_hash::FxHashSet;

use crate::base::diagnostic::Diagnostic;
use crate::model::{AgentId, AgentKind, Fact, Model, Monitor, Scope, Term};

/// A wrong link is a trial that never was. A wrong direction shows in the log itself, as sends that
/// the model cannot produce.
pub fn about_rates(model: &Model) -> Vec<Diagnostic> {
    select(model, |scope| matches!(scope, Scope::Misread(_)))
}

pub fn about_monitor(model: &Model, monitor: &Monitor) -> Vec<Diagnostic> {
    if model.doubts.is_empty() {
        return Vec::new();
    }
    let mut named = FxHashSet::default();
    for id in model.terms.reachable(monitor.observe) {
        match &model.terms[id] {
            Term::Fact(Fact::Delivered { from, to, .. }) => named.extend([*from, *to]),
            Term::Fact(
                Fact::Received { agent, .. }
                | Fact::Sent { agent, .. }
                | Fact::Believes { agent, .. },
            ) => named.extend([*agent]),
            // Every avatar may get a secret, whatever the graph is.
            Term::ReceivedOutside(_, allowed) => {
                let is_avatar =
                    |id: AgentId| matches!(model.agents[id].kind, AgentKind::Avatar { .. });
                named.extend(allowed.iter().filter(|&&id| !is_avatar(id)));
            }
            _ => {}
        }
    }
    // A set that is read in another check or in a post is none of this monitor's.
    let others = || {
        let checks = model.checks.iter().map(|check| check.span);
        checks
            .chain(model.posts.iter().map(|post| post.span))
            .filter(|&it| !it.contains(monitor.span))
    };
    let reads_links = || model.links_read.iter().any(|&read| !others().any(|it| it.contains(read)));
    select(model, |scope| match scope {
        Scope::Misread(agents) => agents.iter().any(|agent| named.contains(agent)),
        Scope::Direction(network) => {
            model.networks[*network].avatars.keys().any(|user| named.contains(user))
                && reads_links()
        }
        Scope::Relays(index) => monitor.name == model.secrets[*index].monitor(),
        _ => false,
    })
}

fn select(model: &Model, bears: impl Fn(&Scope) -> bool) -> Vec<Diagnostic> {
    let open = model.doubts.iter().filter(|doubt| !model.allowed.has(doubt.diagnostic.code.id));
    open.filter(|doubt| bears(&doubt.scope)).map(|doubt| doubt.diagnostic.clone()).collect()
}

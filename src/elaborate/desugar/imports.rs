//! Graph files: `network … from` brings people, avatars and links, and `flows from` services.

use super::avatars;
use super::graph_names::GraphNames;
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::codes::graph::GRAPH_OPTION;
use crate::base::source::Span;
use crate::elaborate::state::{Env, Fallible, Fault, Stage, Task, Value};
use crate::elaborate::statements::files::{self, Files};
use crate::elaborate::statements::links::{self, NO_CHANCE};
use crate::elaborate::statements::{agents, attributes};
use crate::elaborate::terms::evaluator::Evaluator;
use crate::input::graph::{Arc, GraphKind, GraphOptions};
use crate::model::{AgentId, AgentKind, ChanceId, DatasetName, Scope, agent_set};
use crate::syntax::{Expr, ExprKind, GraphFile, Name};

#[derive(Default)]
pub struct Imports {
    pub names: GraphNames,
}

/// The evaluated options of an import.
struct Request {
    file: String,
    span: Span,
    options: GraphOptions,
    prefix: String,
    usual_chance: ChanceId,
}

/// A graph whose names are agents.
struct Imported {
    agents: Vec<AgentId>,
    arcs: Vec<Arc>,
    chances: Vec<ChanceId>,
    usual_chance: ChanceId,
    /// Datasets of earlier files that this one shows to hold the same data.
    joined: Vec<(AgentId, AgentId)>,
    doubts: Vec<Diagnostic>,
    unstated_direction: Option<Diagnostic>,
}

impl Imports {
    pub fn import_graph<'a>(
        &mut self,
        cx: &mut Evaluator<'a>,
        files: &mut Files<'a>,
        name: &'a Name,
        import: &'a GraphFile,
        task: &Task<'a>,
    ) -> Fallible {
        // Declared agents come first, so that a name in the file finds them.
        let span = import.file.span;
        cx.graph.wait_for(Stage::Imports, span)?;
        let mut request = Request::of(cx, import, GraphKind::Follows, &task.env)?;
        let network = agents::declare_network(cx, name, task.statement.span);
        cx.model.networks[network].file = Some(import.file.span);
        request.options.reversed |= cx.constants.options.reversed.contains(&network);
        request.options.undirected |= cx.constants.options.undirected.contains(&network);
        let mut graph = self.read(cx, files, request, AgentKind::Person)?;
        // It is shown only with an answer that it bears on.
        let unstated = graph.unstated_direction.take();
        cx.model.doubts.extend(unstated.map(|doubt| Scope::Direction(network).of(doubt.at(span))));
        cx.model.networks[network].avatars.reserve(graph.agents.len());
        let avatar = |&person: &AgentId| avatars::avatar_of(cx, person, network, span);
        let avatars = graph.agents.iter().map(avatar).collect::<Fallible<Vec<_>>>()?;
        graph.keep_doubts(cx, &avatars);
        let link = |(follower, followee, chance): (usize, usize, _)| {
            (avatars[followee], graph.agents[follower], chance)
        };
        links::link_all(cx, graph.links().map(link).collect(), span)
    }

    pub fn import_flows<'a>(
        &mut self,
        cx: &mut Evaluator<'a>,
        files: &mut Files<'a>,
        import: &'a GraphFile,
        task: &Task<'a>,
    ) -> Fallible {
        // Follower graphs come first, so that their people stay people.
        let span = import.file.span;
        cx.graph.wait_for(Stage::People, span)?;
        let request = Request::of(cx, import, GraphKind::Flows, &task.env)?;
        let graph = self.read(cx, files, request, AgentKind::Service)?;
        graph.keep_doubts(cx, &[]);
        // A person at the end of a flow does not start to repost.
        let services = graph.agents.iter().copied().filter(|&id| !cx.model.agents[id].is_person());
        let senders = graph.links().map(|(from, ..)| graph.agents[from]);
        for id in services.chain(senders).collect::<Vec<_>>() {
            let agent = &mut cx.model.agents[id];
            (agent.relay, agent.is_store) = (true, true);
        }
        let link =
            |(from, to, chance): (usize, usize, _)| (graph.agents[from], graph.agents[to], chance);
        let mut all = Vec::from_iter(graph.links().map(link));
        for &(one, other) in &graph.joined {
            all.extend([(one, other, NO_CHANCE), (other, one, NO_CHANCE)]);
        }
        links::link_all(cx, all, span)
    }

    fn read<'a>(
        &mut self,
        cx: &mut Evaluator<'a>,
        files: &mut Files<'a>,
        request: Request,
        kind: AgentKind,
    ) -> Fallible<Imported> {
        let Request { file, span, options, prefix, usual_chance } = request;
        let path = files::path_from(cx, span, &file);
        let mut graph = files.read_graph(cx, &path, span, &options)?;
        cx.graph.imports.push(span);
        cx.model.imported.people += graph.names.len();
        cx.model.imported.links += graph.arcs.len();
        let doubts = graph.remarks.iter().filter(|it| it.code.is_doubt).cloned().collect();
        cx.errors.diagnostics.extend(graph.remarks);
        // The name after `followed by` is the spec's own.
        let names = graph.names.iter_mut().skip(usize::from(options.followed_by.is_some()));
        for name in names.chain(graph.aliases.iter_mut().map(|(alias, _)| alias)) {
            name.insert_str(0, &prefix);
        }
        let (agents, joined) = self.names.resolve(cx, graph.names, graph.aliases, kind, span)?;
        attributes::add_of_graph(cx, (&file, span), graph.attributes, &agents)?;
        cx.model.dataset_names.extend(graph.datasets.into_iter().map(
            |(index, namespace, name)| DatasetName {
                agent: agents[index as usize],
                namespace,
                name: format!("{prefix}{name}"),
            },
        ));
        let chances = graph.chances.into_iter().map(|it| cx.intern_chance(it.into())).collect();
        let (arcs, unstated_direction) = (graph.arcs, graph.unstated_direction);
        Ok(Imported { agents, arcs, chances, usual_chance, joined, doubts, unstated_direction })
    }
}

impl Request {
    fn of<'a>(
        cx: &mut Evaluator<'a>,
        import: &'a GraphFile,
        kind: GraphKind,
        env: &Env<'a>,
    ) -> Fallible<Request> {
        let GraphFile { follows, reversed, undirected, .. } = *import;
        let mut options =
            GraphOptions { kind, follows, reversed, undirected, ..Default::default() };
        options.attributes = attributes::wanted(cx);
        if follows && (kind == GraphKind::Flows || reversed || undirected) {
            let (message, advice) = match kind {
                GraphKind::Flows => {
                    ("nobody follows a flow of data", "`follows` belongs to `network`")
                }
                GraphKind::Follows => (
                    "these options give the links two directions",
                    "keep one of `follows`, `reversed` and `undirected`",
                ),
            };
            return Err(Diagnostic::new(GRAPH_OPTION, message)
                .at(import.file.span)
                .help(advice)
                .into());
        }
        if let Some((from, to)) = &import.columns {
            options.columns = Some((cx.text(from, env)?, cx.text(to, env)?));
        }
        if let Some(owner) = &import.followed_by {
            if kind == GraphKind::Flows {
                let error = Diagnostic::new(GRAPH_OPTION, "nobody follows a flow of data");
                return Err(error.at(owner.span).help("`followed by` belongs to `network`").into());
            }
            options.followed_by = Some(account(cx, owner, env)?);
        }
        options.named_by = import.named_by.as_ref().map(|it| cx.text(it, env)).transpose()?;
        let mut usual_chance = NO_CHANCE;
        if let Some(chance) = &import.chance {
            match cx.constant(chance, env)? {
                Value::Text(column) => options.chance_column = Some(column.to_string()),
                _ => usual_chance = cx.chance(chance, env)?,
            }
        }
        let prefix = import.prefix.as_ref().map_or(Ok(String::new()), |it| cx.text(it, env))?;
        let file = cx.text(&import.file, env)?;
        Ok(Request { file, span: import.file.span, options, prefix, usual_chance })
    }
}

/// The owner of a list of accounts is one of the graph's names, so it need not be declared.
fn account<'a>(cx: &mut Evaluator<'a>, owner: &'a Expr, env: &Env<'a>) -> Fallible<String> {
    match (cx.constant(owner, env), &owner.kind) {
        (Err(Fault::Undeclared(_)), ExprKind::Name(name)) => Ok(name.text.clone()),
        (Ok(Value::Text(name)), _) => Ok(name.to_string()),
        (Ok(Value::Agent(id)), _) if cx.model.agents[id].is_person() => {
            Ok(cx.model.agents[id].name.clone())
        }
        (other, _) => Err(cx.mismatch("a person", &other?, owner.span)),
    }
}

impl Imported {
    /// A doubt about the file is about everyone in it.
    fn keep_doubts(&self, cx: &mut Evaluator, avatars: &[AgentId]) {
        if !self.doubts.is_empty() {
            let all = Scope::Misread(agent_set(self.agents.iter().chain(avatars).copied()));
            cx.model.doubts.extend(self.doubts.iter().map(|doubt| all.clone().of(doubt.clone())));
        }
    }

    /// Between indices into `agents`. Two names may have turned out to be one agent's.
    fn links(&self) -> impl Iterator<Item = (usize, usize, ChanceId)> {
        let link = |arc: &Arc| {
            let chance = arc.chance.map_or(self.usual_chance, |index| self.chances[index as usize]);
            (arc.from as usize, arc.to as usize, chance)
        };
        self.arcs.iter().map(link).filter(|&(from, to, _)| self.agents[from] != self.agents[to])
    }
}

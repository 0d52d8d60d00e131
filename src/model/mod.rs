//! The checked model: dense ids, shared terms, rules still schematic.
//!
//! Loops, constants, macros, avatars, secrets and policies are gone by now. Every term is well
//! typed and uses only the operators that its place allows.

mod agents;
mod audits;
mod build;
mod changes;
mod doubts;
pub mod footprint;
pub mod influence;
mod init;
mod measures;
mod messages;
mod monitors;
pub mod policy;
mod print;
mod programs;
mod ranges;
mod rules;
mod signs;
mod term;

use std::collections::BTreeMap;

use num_rational::BigRational;
use rustc_hash::{FxHashMap, FxHashSet};

pub use agents::*;
pub use audits::*;
pub use changes::*;
pub use doubts::*;
pub use measures::*;
pub use messages::*;
pub use monitors::*;
pub use programs::*;
pub use ranges::*;
pub use rules::*;
pub use signs::*;
pub use term::*;

use crate::base::doubt::Allowed;
use crate::base::source::Span;
use crate::model::policy::Transaction;

/// Defines a dense id that indexes a `Vec` of the given element type.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident $(=> $element:ty)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        #[allow(dead_code, reason = "not every id needs every conversion")]
        impl $name {
            pub fn new(index: usize) -> Self {
                $name(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        $(impl std::ops::Index<$name> for Vec<$element> {
            type Output = $element;

            fn index(&self, id: $name) -> &$element {
                &self[id.index()]
            }
        }

        impl std::ops::IndexMut<$name> for Vec<$element> {
            fn index_mut(&mut self, id: $name) -> &mut $element {
                &mut self[id.index()]
            }
        })?
    };
}
pub(crate) use id;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub terms: Terms,
    pub enums: Vec<Enum>,

    pub agents: Vec<Agent>,
    pub networks: Vec<Network>,
    /// Entry 0 is certainty.
    pub chances: Vec<Chance>,
    /// The constants with a range or a `--param`, which a PRISM model leaves undefined.
    pub parameters: Vec<OpenConstant>,
    pub messages: Messages,
    /// The rules that stand for a sync with `maybe`, by index, and the chance that it exists.
    pub sync_rules: std::collections::BTreeMap<usize, ChanceId>,
    pub posts: Vec<Post>,
    pub initial_beliefs: Vec<InitialBelief>,
    pub rules: Vec<Rule>,
    pub changes: Changes,
    /// What was read from graph files. The limits on a spec's size grow with it.
    pub imported: GraphSize,
    /// The datasets of OpenLineage files.
    pub dataset_names: Vec<DatasetName>,
    /// What else an imported agent answers to, such as an `alias`.
    pub other_names: Vec<(String, AgentId)>,
    /// Where the spec reads `content` or `context` of a fixed agent.
    pub links_read: Vec<Span>,
    pub doubts: Vec<NetworkDoubt>,

    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub remembered: BTreeMap<VarId, Remembered>,
    /// The agents with `forgets`.
    pub forgetful: FxHashSet<AgentId>,
    /// The `init` formulas, to be conjoined in order.
    pub init: Vec<(TermId, Span)>,
    pub programs: Vec<Program>,
    /// For witnesses: where an operand of a knowledge operator is written, without outer variables.
    pub written_operands: FxHashMap<TermId, Span>,
    /// What each `solutions` calls its expressions.
    pub headings: FxHashMap<TermId, Vec<String>>,
    pub signs: Signs,

    pub props: Vec<Prop>,
    pub log: Log,
    pub named_logs: Vec<Log>,
    pub calendars: Vec<Calendar>,
    pub tables: Vec<Table>,
    pub tests: Vec<Test>,
    /// Inputs come before the monitors that read them.
    pub monitors: Vec<Monitor>,

    /// The warnings and notes that the user accepts, in the spec or beside it.
    pub allowed: Allowed,

    pub checks: Vec<Check>,
    /// For reports only: what secrets and policies mean is in the checks and monitors.
    pub secrets: Vec<Secret>,
    /// What the `breaches` statements say.
    pub breaches: policy::Breaches,
    pub transactions: Vec<Transaction>,
    /// The agents that a purpose, a preference or a policy names, with repeats.
    pub named_in_policies: Vec<AgentId>,
}

id!(EnumId => Enum);

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: String,
    pub values: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    /// The whole declaration.
    pub span: Span,
    pub question: Question,
}

#[derive(Clone, Copy, Debug)]
pub enum Question {
    /// `P=? [path]`.
    Probability { path: TermId },
    /// `expected e`, an integer term over facts, in the final state. A bound is a `Term::Number`.
    Expectation { value: TermId, bound: Option<(Comparison, TermId)> },
    /// A Boolean formula over facts and `P` operators, in state 0.
    Bounded { formula: TermId },
    /// `check f`, or with `refute`, the claim that f is not valid.
    Knowledge { formula: TermId, refute: bool },
    /// A number that is the same in all states, behind any number of `after`s.
    Number { value: TermId },
}

impl Question {
    pub fn term(self) -> TermId {
        match self {
            Question::Probability { path: term }
            | Question::Expectation { value: term, .. }
            | Question::Number { value: term }
            | Question::Bounded { formula: term }
            | Question::Knowledge { formula: term, .. } => term,
        }
    }
}

impl Check {
    pub fn is_about_knowledge(&self) -> bool {
        matches!(self.question, Question::Knowledge { .. } | Question::Number { .. })
    }
}

#[derive(Clone, Debug)]
pub struct Secret {
    /// That of its message, with which the names of its checks and its monitor start.
    pub name: String,
    /// The declaration, which its checks share.
    pub span: Span,
    pub message: MessageId,
    /// As declared, with the posters.
    pub insiders: AgentSet,
    pub outsiders: AgentSet,
    pub risk: ChanceId,
    /// The services that would be outsiders with `counting relays`, if the spec is silent on them.
    pub uncounted_relays: AgentSet,
}

impl Secret {
    /// The name of the check that bounds its risk.
    pub fn leak_check(&self) -> String {
        format!("{}.leak", self.name)
    }

    /// The name of the monitor that watches for its leak.
    pub fn monitor(&self) -> String {
        format!("{}.kept", self.name)
    }
}

id!(ChanceId => Chance);

impl ChanceId {
    pub const CERTAIN: ChanceId = ChanceId(0);
}

/// A probability in 0..1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Chance {
    pub value: BigRational,
    /// Present when it depends on an open constant; `value` is then only one of its values.
    pub open: Option<std::sync::Arc<OpenNumber>>,
}

/// Arithmetic over the open constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OpenNumber {
    Number(BigRational),
    Parameter(String),
    /// One of `+ - * /`.
    Operation(char, std::sync::Arc<OpenNumber>, std::sync::Arc<OpenNumber>),
}

impl Chance {
    pub fn is_certain(&self) -> bool {
        self.open.is_none() && num_traits::One::is_one(&self.value)
    }

    pub fn is_impossible(&self) -> bool {
        self.open.is_none() && num_traits::Zero::is_zero(&self.value)
    }
}

//! Statements and their parts.

use super::{Binder, Expr, Name, Run, Side};
use crate::base::source::Span;

/// A name that is being declared, with what follows it in brackets.
#[derive(Debug)]
pub struct Declared {
    pub name: Name,
    pub dimensions: Vec<Dimension>,
}

#[derive(Debug)]
pub enum Dimension {
    Bound(Binder),
    Plain(Expr),
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

pub type Block = Vec<Statement>;

#[derive(Debug)]
pub enum StatementKind {
    Const(Name, Expr),
    /// `const p in 0.05..0.12;`
    ConstIn(Name, Expr),
    Type(Name, Vec<Name>),
    Group(Name, Expr),
    Def {
        name: Name,
        parameters: Vec<Name>,
        body: Expr,
    },
    Include(String),
    For(Binder, Block),
    /// `if`, each `else if`, and the `else` block.
    If(Vec<(Expr, Block)>, Block),
    Block(Block),

    Networks(Vec<Name>),
    Import(Name, Box<GraphFile>),
    Flows(Box<GraphFile>),
    Attributes {
        file: Expr,
        prefix: Option<Expr>,
    },
    Agents {
        service: bool,
        names: Vec<Declared>,
        body: Block,
    },
    Avatars(Expr, Block),
    Sync {
        name: Declared,
        from: Expr,
        to: Expr,
        maybe: Option<Expr>,
    },
    Messages(Vec<MessageDeclaration>),
    Norms(Vec<Name>),
    Post {
        message: Expr,
        from: Expr,
        to: Expr,
        asking: Option<Box<Expr>>,
    },
    BlockLinks {
        from: Expr,
        to: Expr,
    },
    Mute(Expr),
    /// The codes of diagnostics.
    Allow(Vec<Name>),
    Rules(Expr, Block),
    Links {
        side: Side,
        agents: Expr,
        chance: Option<Expr>,
    },
    /// `relay chance p;`. A plain `relay;` reads as a `Call`.
    Relay(Expr),
    Believes(Vec<Expr>),
    When(Expr, Block),
    Send {
        message: Expr,
        to: Expr,
    },
    Believe(Expr),
    /// `choose`, or `chance` with its one branch.
    Choose(Vec<Branch>),

    Check {
        name: Declared,
        kind: CheckKind,
        body: Expr,
    },
    Variables {
        public: bool,
        names: Vec<Declared>,
        domain: Expr,
        /// What follows `=`.
        value: Option<Box<Expr>>,
        prior: Option<Box<Distribution>>,
    },
    Solutions(Declared, Vec<Expr>),
    Observes(Expr),
    Remembers(Expr),
    Init(Expr),
    /// With its parameters.
    Program(Name, Vec<Name>, Block),
    /// Without a value, `x := *`.
    Assign(Expr, Option<Expr>),
    Draw(Expr, Distribution),
    Announce(Expr),
    Reveal(Expr, Expr),
    Pick {
        target: Expr,
        chooser: Option<Expr>,
        legal: Option<Expr>,
    },
    While {
        condition: Expr,
        invariant: Option<Expr>,
        body: Block,
    },
    Repeat(Block),
    Call(Run),

    Props(Vec<PropDeclaration>),
    Monitor {
        name: Declared,
        calendar: Option<Name>,
        per: Vec<Expr>,
        filter: Option<Expr>,
        body: Block,
    },
    Observe(Expr),
    /// The trigger and the requirement.
    Each(Expr, Expr),
    Aggregate(Expr),
    Log {
        /// The block's name, and the patterns of its files.
        named: Option<(Name, Expr)>,
        mappings: Vec<(Name, Expr)>,
        settings: Vec<Setting>,
    },
    Calendar(Name, Vec<Setting>),
    Table {
        name: Name,
        arguments: Vec<Expr>,
        origin: Box<Origin>,
    },
    Test {
        name: Name,
        settings: Vec<Setting>,
        findings: Vec<Finding>,
    },

    Secret {
        message: Expr,
        within: Expr,
        risk: Option<Expr>,
        suspicion: Option<Box<Expr>>,
        /// `counting relays` is true, and `ignoring relays` false.
        counts_relays: Option<bool>,
    },
    Data(Name, Vec<Name>),
    Purpose(Name, Block),
    Preference {
        providers: Expr,
        purpose: Name,
        body: Block,
    },
    Policy {
        name: Name,
        consumer: Expr,
        provider: Expr,
        purpose: Name,
        body: Block,
    },
    Needs(Block),
    /// `trust SET until N breaches;`.
    TrustUntil(Expr, Expr),
    /// A consumer, and how many transactions it has breached.
    Breaches(Expr, Expr),
    /// A policy, and the `id` of one of those transactions.
    Breached(Name, String),
    Clause(Topic, Expr),
    /// `counting relays` is true, and `ignoring relays` false.
    CountingRelays(bool),
    /// Two imported names for one thing.
    Alias(Expr, Expr),
}

#[derive(Debug)]
pub struct GraphFile {
    pub file: Expr,
    pub follows: bool,
    pub reversed: bool,
    pub undirected: bool,
    pub columns: Option<(Expr, Expr)>,
    pub prefix: Option<Expr>,
    pub chance: Option<Expr>,
    /// The account whose followees the file lists.
    pub followed_by: Option<Expr>,
    /// The attribute that names the nodes.
    pub named_by: Option<Expr>,
}

/// A line of a `log`, `calendar` or `test` block, such as `columns at, user;`.
#[derive(Debug)]
pub struct Setting {
    pub word: Name,
    /// In a `log` block, at least one.
    pub values: Vec<Expr>,
    pub over: Option<Expr>,
    pub origin: Option<Origin>,
    pub span: Span,
}

/// `from "care.xlsx" sheet "2026"`.
#[derive(Debug)]
pub struct Origin {
    pub file: Expr,
    /// Each with its word, of which none comes twice.
    pub options: Vec<(Name, Expr)>,
}

/// The `erasure("ann")` that a test calls `violated` or `pending`.
#[derive(Debug)]
pub struct Finding {
    pub is_pending: bool,
    pub monitor: Expr,
    pub values: Vec<Expr>,
}

#[derive(Debug)]
pub struct PropDeclaration {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub definition: Option<Expr>,
}

#[derive(Debug)]
pub struct MessageDeclaration {
    pub name: Name,
    pub parameters: Vec<Expr>,
    pub content: Option<Expr>,
    pub prior: Option<Distribution>,
}

/// A line of a `choose`.
#[derive(Debug)]
pub enum Branch {
    One(Expr, Box<Statement>),
    For(Binder, Vec<Branch>),
}

/// What follows a `~`.
#[derive(Debug)]
pub enum Distribution {
    Coin(Expr),
    /// A range, a type or a set.
    Uniform(Expr),
    /// Values with their probabilities.
    Listed(Vec<(Expr, Expr)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    Check,
    Expected,
    Refute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Collect,
    Use,
    Disclose,
    Retain,
    Trust,
    Risk,
}

//! Names and expressions.

use num_rational::BigRational;

use crate::base::comparison::Comparison;
use crate::base::period::Period;
use crate::base::source::Span;

#[derive(Clone, Debug)]
pub struct Name {
    /// Without backticks.
    pub text: String,
    /// A quoted name is never a built-in word such as `self` or `agents`.
    pub quoted: bool,
    pub span: Span,
}

impl Name {
    pub fn is_word(&self, word: &str) -> bool {
        !self.quoted && self.text == word
    }
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// The members of a comma list or set literal; any other expression is its own one member.
    pub fn members(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::Set(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn as_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.as_name().is_some_and(|name| name.is_word(word))
    }
}

#[derive(Debug)]
pub enum ExprKind {
    Number(Box<BigRational>),
    /// In milliseconds.
    Duration(Box<BigRational>),
    Period(Period),
    Text(String),
    Name(Name),
    Variable(Name),
    /// `{a, b}` or a comma list.
    Set(Vec<Expr>),
    /// `a in SET where CONDITION`, in a group.
    Selection(Box<Binder>, Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Call(Name, Vec<Expr>),
    Member(Box<Expr>, Name),
    Avatar(Box<Expr>, Name),
    /// `i.CN(j)` and `i.CX(j)`.
    Neighbour {
        of: Box<Expr>,
        side: Side,
        member: Box<Expr>,
    },
    Negate(Box<Expr>),
    /// Operators of one precedence, applied from the left.
    Arithmetic(Box<Expr>, Vec<(Arithmetic, Expr)>),
    Range(Box<Expr>, Box<Expr>),
    Relation(Relation, Box<Expr>, Box<Expr>),
    /// `other` is what follows `from` or `to`.
    Fact {
        subject: Option<Box<Expr>>,
        verb: Verb,
        message: Box<Expr>,
        other: Option<Box<Expr>>,
    },
    Not(Box<Expr>),
    Logic(Connective, Vec<Expr>),
    Temporal {
        operator: Temporal,
        /// The lower bound, and the upper one.
        from: Option<Box<Expr>>,
        steps: Option<Box<Expr>>,
        /// `F<60s` and `O>10s` leave the bound itself out.
        is_strict: bool,
        operands: Vec<Expr>,
    },
    Knowledge {
        modality: Modality,
        agents: Box<Expr>,
        operand: Box<Expr>,
    },
    /// Without a threshold, `P=?`.
    Probability {
        threshold: Option<(Comparison, Box<Expr>)>,
        path: Box<Expr>,
    },
    /// `P(f)`, `P[S](f)`, `leakage[S](e)` and its kin. `mean(e)` is a `Call`.
    Measure {
        name: Name,
        agents: Option<Box<Expr>>,
        arguments: Vec<Expr>,
        condition: Condition,
    },
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    After(Vec<Run>, Box<Expr>),
    Over {
        step: Vec<Run>,
        fairness: Vec<Fairness>,
        body: Box<Expr>,
    },
    /// `AG f` and its kin. `A(f U g)` is a `Call`.
    Paths(Paths, Temporal, Box<Expr>),
    Big {
        aggregator: Aggregator,
        binder: Box<Binder>,
        filter: Option<Box<Expr>>,
        body: Box<Expr>,
    },
    /// `any(?x: f)`, `count(f over 1h)` and their like, which range over a log.
    Quantified {
        aggregator: Aggregator,
        variables: Vec<Name>,
        body: Box<Expr>,
        over: Option<Box<Expr>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Content,
    Context,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Div,
    Mod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Compare(Comparison),
    In,
    Within,
    Asks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Received,
    Sent,
    Believes,
}

/// Loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Connective {
    Iff,
    Implies,
    Or,
    Xor,
    And,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Next,
    Eventually,
    Always,
    Until,
    WeakUntil,
    Release,
    Yesterday,
    Once,
    Historically,
    Since,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modality {
    Knows,
    Whether,
    Value,
    Everyone,
    Distributed,
    Common,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregator {
    All,
    Any,
    Xor,
    Count,
    Sum,
    Min,
    Max,
}

/// The `A` or `E` of a path operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paths {
    All,
    Some,
}

impl Paths {
    /// Reads `A` and `E`, alone or with `X`, `F` or `G`.
    pub fn of_word(word: &str) -> Option<(Paths, Option<Temporal>)> {
        let paths = if word.starts_with('A') { Paths::All } else { Paths::Some };
        let operator = match word.strip_prefix(['A', 'E'])? {
            "" => None,
            "X" => Some(Temporal::Next),
            "F" => Some(Temporal::Eventually),
            "G" => Some(Temporal::Always),
            _ => return None,
        };
        Some((paths, operator))
    }
}

/// One of the things that follow `fair`.
#[derive(Debug)]
pub enum Fairness {
    One(Expr),
    For(Binder, Vec<Fairness>),
}

/// A program with its arguments, in a call or an `after`.
#[derive(Debug)]
pub struct Run {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

impl Run {
    pub fn is_word(&self, word: &str) -> bool {
        self.name.is_word(word) && self.arguments.is_empty()
    }
}

/// `i in 0..9`.
#[derive(Debug)]
pub struct Binder {
    pub name: Name,
    pub domain: Expr,
}

/// What follows the event in `P( )`.
#[derive(Debug)]
pub enum Condition {
    None,
    Given(Box<Expr>),
    /// None, but this `|` could be taken for one.
    BareBar(Span),
}

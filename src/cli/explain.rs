//! `socc explain`.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::sample_args::SampleArgs;
use super::spec_args::SpecArgs;
use super::{Outcome, terminal};
use crate::api::{CheckOptions, Engine, ExplainOptions, duration};

const EXAMPLES: &str = "\
Examples:
  socc explain net.spec gripe                  everyone's chance of receiving it
  socc explain net.spec gripe --to charlie     how it gets there, and what would stop it
  socc explain net.spec 'at(bob, paris)' --believes
  socc explain lot.spec --monitor exit         what verdicts give away, and which faults they survive";

/// Show who can get a message, by which routes, and what would stop it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,

    /// The message, spelt as in the spec
    #[arg(required_unless_present = "monitor")]
    message: Option<String>,

    /// Examine this monitor and those that feed it, in place of a message
    #[arg(long, value_name = "ROOT", conflicts_with_all = ["message", "to", "believes"])]
    monitor: Option<String>,

    /// Show the routes to this agent, and what to remove
    #[arg(long, value_name = "AGENT")]
    to: Option<String>,

    /// Ask who believes the message, not who receives it
    #[arg(long)]
    believes: bool,

    #[command(flatten)]
    engines: RiskArgs,
}

/// The options of the commands that use the built-in engines alone.
#[derive(clap::Args)]
pub struct RiskArgs {
    /// What computes the probabilities
    #[arg(long, default_value = "auto", value_parser = built_in_engine())]
    engine: Engine,

    /// The time allowed, such as 500ms, 60s or 5min
    #[arg(long, default_value = "60s", value_parser = duration)]
    timeout: Duration,

    #[command(flatten)]
    sample: SampleArgs,
}

fn built_in_engine() -> impl TypedValueParser<Value = Engine> {
    let names = PossibleValuesParser::new(["auto", "exact", "sample"]);
    names.try_map(|name| clap::ValueEnum::from_str(&name, false))
}

impl RiskArgs {
    pub fn options(&self) -> CheckOptions {
        CheckOptions { engine: self.engine, timeout: self.timeout, ..self.sample.options() }
    }
}

pub fn run(args: Args) -> Outcome {
    let engines = args.engines.options();
    if let Some(root) = &args.monitor {
        return terminal::conclude(
            &args.spec.load()?.explain_monitor(root, &engines)?,
            args.spec.json,
        );
    }
    let options = ExplainOptions { to: args.to, believes: args.believes, engines };
    let findings =
        args.spec.load_to_check()?.explain(&args.message.unwrap_or_default(), &options)?;
    args.spec.remark(&findings.doubts)?;
    terminal::conclude(&findings, args.spec.json)
}

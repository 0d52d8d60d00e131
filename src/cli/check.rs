//! `socc check`.

use super::check_args::CheckArgs;
use super::spec_args::SpecArgs;
use super::{Exit, Outcome, answers, terminal};
use crate::api::front::{Problem, usage};
use crate::api::{Answer, OutputFormat, Spec, Status, Sweep};

const EXAMPLES: &str = "\
Examples:
  socc check net.spec                                  answer every check
  socc check net.spec --check leak --engine storm      one check, by Storm
  socc check net.spec --sweep p=0:0.05:1 --json        once for each value of p
  socc check dining.spec -D N=100 --solver z3          with another constant";

/// Answer the spec's checks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    spec: SpecArgs,

    /// Answer only this check; may be repeated
    #[arg(long = "check", value_name = "NAME")]
    checks: Vec<String>,

    /// Repeat for each value of a constant
    #[arg(long, value_name = "NAME=START:STEP:END", value_parser = Sweep::parse)]
    sweep: Option<Sweep>,

    /// The form of the results
    #[arg(long, value_enum)]
    format: Option<OutputFormat>,

    #[command(flatten)]
    engines: CheckArgs,
}

pub fn run(mut args: Args) -> Outcome {
    let usual = if args.spec.json { OutputFormat::Json } else { OutputFormat::Text };
    let format = *args.format.get_or_insert(usual);
    args.spec.json |= format == OutputFormat::Json;
    if format == OutputFormat::Csv {
        let error = Problem::new(usage::BAD_OPTION, "only `socc monitor` writes CSV");
        Err(error.help("use `--format json`"))?;
    }
    let mut all = Vec::new();
    if let Some(sweep) = &args.sweep {
        let (text, options) = (args.spec.read()?, args.spec.options());
        let specs = || sweep.specs(args.spec.name(), &text, &options);
        // Bad input at any value is reported before the first answer.
        args.spec.remark(&Sweep::common_diagnostics(specs())?)?;
        specs().try_for_each(|spec| args.answer(&spec?, &mut all))?;
    } else {
        args.answer(&args.spec.load_to_check()?, &mut all)?;
    }
    let text = match format {
        OutputFormat::Text | OutputFormat::Csv => String::new(),
        OutputFormat::Json => answers::json(&all)?,
        OutputFormat::Sarif => Answer::sarif(&all),
        OutputFormat::Junit => Answer::junit(&all),
    };
    terminal::finish(&text, Status::of(&all).into())
}

impl Args {
    /// Text is printed as each answer comes. A closed pipe does not stop the checks, since the
    /// exit code still has to be true.
    fn answer(&self, spec: &Spec, all: &mut Vec<Answer>) -> Outcome<()> {
        let options = self.engines.options();
        for answer in spec.check_all(&self.checks, &options)? {
            let answer = answer?;
            self.spec.remark(&answer.doubts)?;
            if self.format == Some(OutputFormat::Text) {
                terminal::finish(&answers::text(&answer), Exit::Done)?;
            }
            all.push(answer);
        }
        Ok(())
    }
}

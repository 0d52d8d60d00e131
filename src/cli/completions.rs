//! `socc completions`.

use clap::CommandFactory;

use super::{Cli, Exit, Outcome, terminal};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  socc completions bash > ~/.local/share/bash-completion/completions/socc
  socc completions zsh > ~/.zfunc/_socc
  socc completions fish > ~/.config/fish/completions/socc.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "socc", &mut script);
    terminal::finish(&String::from_utf8_lossy(&script), Exit::Done)
}

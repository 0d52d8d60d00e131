//! Real Storm on the files that `compile` writes, without socc's own driver.

use std::process::Command;

use crate::support::{Project, Run, root, tools};

#[derive(serde::Deserialize)]
pub struct Reply {
    pub states: u64,
    /// Fractions, `holds` or `fails`.
    pub values: Vec<String>,
}

/// Compiles `net.spec` into a folder of its own, and returns the files' path without an ending.
pub fn compiled(project: &Project, check: Option<&str>) -> String {
    let folder = check.unwrap_or("faithful");
    let mut args = vec!["compile", "net.spec", "--target", "prism", "-o", folder];
    args.extend(check.iter().flat_map(|name| ["--check", name]));
    project.run(&args).expect_exit(0);
    project.path(folder).join("net").display().to_string()
}

pub fn ask(stems: &[String]) -> Vec<Reply> {
    let mut command = Command::new(tools::python());
    let run = Run::of(command.arg(root().join("tests/suite/network/storm.py")).args(stems), b"");
    let replies = run.stdout.lines().filter_map(|line| line.strip_prefix("RESULT "));
    let replies: Vec<_> = replies.map(|line| serde_json::from_str(line).unwrap()).collect();
    if let Some(stem) = stems.get(replies.len()) {
        let read = |ending| std::fs::read_to_string(format!("{stem}.{ending}")).unwrap();
        panic!("Storm failed on\n{}\n{}\n{}", read("prism"), read("props"), run.stderr);
    }
    replies
}
